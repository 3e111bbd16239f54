rise_part(loops USES rise_core Boost::headers)
