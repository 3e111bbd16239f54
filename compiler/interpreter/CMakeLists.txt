rise_part(interpreter USES rise_core PRIVATE Boost::headers)
