rise_part(syntax USES rise_core PRIVATE Boost::headers)
