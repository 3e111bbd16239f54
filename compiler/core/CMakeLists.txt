rise_part(core USES fmt::fmt PRIVATE spdlog::spdlog)
# Position-independent code would otherwise never inline the accessors that the compiler spends its time in.
target_compile_options(rise_core PRIVATE -fno-semantic-interposition)
