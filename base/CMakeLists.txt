aerie_library(aerie_base)
