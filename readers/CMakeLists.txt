pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)

torchport_library(readers PUBLIC torchport_graph PRIVATE PkgConfig::libzip PkgConfig::libdeflate)
