rise_part(types USES rise_core rise_syntax)
rise_embed(rise_types prelude.rise)
