rise_part(emit USES rise_loops)
