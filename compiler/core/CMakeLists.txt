rise_part(core USES fmt::fmt PRIVATE spdlog::spdlog)
