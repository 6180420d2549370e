# The seconds that glmmTMB takes for a fit and its summary: Rscript glmmtmb.R DATA.csv FORMULA
suppressWarnings(library(glmmTMB))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
formula <- as.formula(paste("cbind(germinated, sown - germinated) ~", arguments[2]))
fit <- function(rows) summary(glmmTMB(formula, rows, family = betabinomial))
invisible(suppressWarnings(try(fit(data[seq(1, nrow(data), 7), ]), silent = TRUE)))
cat(system.time(fit(data))[["elapsed"]])
