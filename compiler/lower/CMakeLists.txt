rise_part(lower USES rise_loops)
