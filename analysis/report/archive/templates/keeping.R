# A test is a list with an estimate, a statistic, a p, and the direction in which the effect points.
refitted <- NULL
skipped <- NULL
directions <- list()  # by row of verdicts.csv
keep <- function(analysis, term, test, archived) {
  refitted <<- rbind(refitted, data.frame(
    analysis, term, estimate = test$estimate, statistic = test$statistic, p = test$p,
    archived_estimate = archived[1], archived_statistic = archived[2], archived_p = archived[3], row.names = NULL
  ))
}
keep_own_test <- function(analysis, term, test, row, own_p = NULL) {
  archived <- as.numeric(verdicts[row, c("estimate", "statistic", "p_unadjusted")])
  if (!is.null(own_p)) archived[3] <- own_p
  directions[[row]] <<- test$direction
  keep(analysis, term, test, archived)
}
# One-sided, since the claim's own test has fixed the direction. A test of several differences at once has no sides.
keep_own_level <- function(analysis, term, test, row, archived) {
  if (length(test$direction) == 1) test$p <- test$p / 2
  if (!(sum(test$direction * directions[[row]]) > 0)) test$p <- 1
  keep(paste0(analysis, ", own level"), term, test, archived)
}
has <- function(packages) {
  absent <- Filter(function(package) !requireNamespace(package, quietly = TRUE), packages)
  skipped <<- c(skipped, sprintf("a part that needs the package %s, which install.packages() can add", absent))
  length(absent) == 0
}
