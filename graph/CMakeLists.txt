torchport_library(graph PUBLIC fmt::fmt)
