rise_part(rewrite USES rise_core rise_syntax rise_types)

# Each file of the library is "embedded/library/NAME.rise.inc".
file(GLOB library RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS library/*.rise)
rise_embed(rise_rewrite ${library})
