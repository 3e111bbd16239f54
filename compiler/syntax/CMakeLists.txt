find_package(Boost 1.74 REQUIRED CONFIG)
rise_part(syntax USES rise_core PRIVATE Boost::headers)
