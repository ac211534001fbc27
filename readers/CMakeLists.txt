pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
find_package(nlohmann_json REQUIRED)

torchport_library(readers PUBLIC torchport_graph
                  PRIVATE PkgConfig::libzip PkgConfig::libdeflate nlohmann_json::nlohmann_json)
