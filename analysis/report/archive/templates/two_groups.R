# Two groups. An error is a standard error with its degrees of freedom.
welch_error <- function(a, b, paired) {
  if (paired) return(c(sd(a - b) / sqrt(length(a)), length(a) - 1))
  shares <- c(var(a) / length(a), var(b) / length(b))
  c(sqrt(sum(shares)), sum(shares)^2 / sum(shares^2 / (c(length(a), length(b)) - 1)))
}
pooled_error <- function(a, b) {
  df <- length(a) + length(b) - 2
  c(sqrt((sum((a - mean(a))^2) + sum((b - mean(b))^2)) / df * (1 / length(a) + 1 / length(b))), df)
}
is_lopsided <- function(n) min(n) < 30 && max(n) >= 1.5 * min(n)
permutation_p <- function(a, b, paired) {
  t_of <- function(a, b) abs(mean(a) - mean(b)) / welch_error(a, b, paired)[1]
  relabelled <- function() {
    if (paired) return(t_of((a - b) * sample(c(-1, 1), length(a), TRUE), 0))
    all <- sample(c(a, b))
    t_of(all[seq_along(a)], all[-seq_along(a)])
  }
  if (abs(mean(a) - mean(b)) < 1e-11) 1 else share_as_extreme(replicate(resamples, relabelled()), t_of(a, b))
}
# A row for each unit and group.
unit_values <- function(d) {
  sums <- aggregate(d[c("top", "bottom")], d[c("unit", "owner", "first", "block")], sum)
  sums$value <- ratio(sums$top, sums$bottom)
  sums[!is.na(sums$value), ]
}
# One value for each owner and group.
plain_samples <- function(d, design) {
  units <- unit_values(d)
  if (design$within_units) units <- units[ave(units$value, units$unit, FUN = length) == 2, ]
  values <- tapply(units$value, list(units$owner, units$first), mean)
  if (design$paired) values <- values[complete.cases(values), ]
  list(a = c(na.omit(values[, "TRUE"])), b = c(na.omit(values[, "FALSE"])), df = Inf)
}
# Least squares with an effect for each hand. An owner's value is its group's mean plus its influence on the difference.
samples_on_same_hands <- function(d, in_blocks) {
  d <- d[d$bottom > 0 | d$top != 0, ]  # a pseudo-value can have a numerator without a denominator
  d <- d[d$slot %in% intersect(d$slot[d$first & d$bottom > 0], d$slot[!d$first & d$bottom > 0]), ]
  own <- ave(d$bottom, d$slot, d$first, FUN = sum)
  all <- ave(d$bottom, d$slot, FUN = sum)
  weights <- (all - own) / all / sum((d$bottom * (all - own) / all)[d$first])
  means <- c(sum((weights * d$top)[d$first]), sum((weights * d$top)[!d$first]))
  fitted <- ave(d$top, d$slot, FUN = sum) / all + (means[1] - means[2]) * ifelse(d$first, 1, -1) * (all - own) / all
  shrinkage <- sqrt((1 - d$bottom / all) / (1 - 1 / length(unique(d$owner))))
  influence <- weights * (d$top - d$bottom * fitted) / shrinkage
  df <- Inf
  if (in_blocks) {  # such as trainings. Where a block has few people of one group, they carry most of the error.
    leverage_of <- function(shares) shares^2 / sum(shares[!duplicated(d$owner)]^2)
    leverage <- leverage_of(ave(weights * d$bottom, d$owner, FUN = sum))
    if_even <- leverage_of(1 / ave(as.numeric(!duplicated(d$owner)), d$first, FUN = sum))
    influence <- influence * sqrt((1 - if_even) / (1 - leverage))
    df <- max(1 / sum(leverage[!duplicated(d$owner)]^2) - 2, 1)
  }
  values <- function(side, mean) {
    sums <- drop(rowsum(influence[side], d$owner[side]))
    mean + length(sums) * (sums - mean(sums))
  }
  list(a = values(d$first, means[1]), b = values(!d$first, means[2]), df = df)
}
# The same with an effect for each person or cluster too, as differences whose mean has the CR2 error.
paired_on_same_hands <- function(d, within_units) {
  d <- d[d$bottom > 0, ]
  d$pair <- if (within_units) d$unit else d$owner
  d <- d[d$pair %in% intersect(d$pair[d$first], d$pair[!d$first]), ]
  columns <- within_unit(cbind(d$top / d$bottom, d$first, indicators(d$slot)), d$pair, d$bottom)
  fit <- lm.fit(columns[, -1, drop = FALSE], columns[, 1])
  sandwich <- cr2(columns[, -1, drop = FALSE], fit$residuals, d$owner, 1)
  deviations <- sandwich$influence - mean(sandwich$influence)
  if (sd(deviations) > 1e-11) deviations <- deviations / sd(deviations) * sandwich$error * sqrt(length(deviations))
  differences <- fit$coefficients[[1]] + deviations
  list(a = differences, b = 0 * differences, df = sandwich$df)
}
# An analysis of covariance of the units' values, with HC3 errors, or CR2 errors by cluster.
adjusted_test <- function(d, measure, design) {
  if (design$hand_effects) d$top <- d$top - d$bottom * hand_effects(d, d$slot, rep(1, nrow(d)))
  units <- unit_values(d)
  terms <- covariates_of(units$unit, measure, design$covariates)
  terms$.block <- units$block
  known <- complete.cases(terms)
  units <- units[known, ]
  columns <- cbind(units$first, 1, standardised(terms[known, , drop = FALSE]))
  fit <- lm(units$value ~ 0 + columns)
  if (design$clustered) {
    sandwich <- cr2(columns, residuals(fit), units$owner, 1)
    error <- c(sandwich$error, sandwich$df)
  } else {
    influence <- solve(crossprod(columns), t(columns))[1, ] * residuals(fit) / (1 - hatvalues(fit))
    n <- table(units$first)
    error <- c(sqrt(sum(influence^2)), min(fit$df.residual, if (is_lopsided(n)) min(n) - 1))
  }
  c(t_test(coef(fit)[[1]], error[1], error[2]), list(errors = list(error)))
}
# The test also has the `errors` that a test of equivalence uses.
test_of_samples <- function(samples, design) {
  a <- samples$a
  b <- samples$b
  n <- c(length(a), length(b))
  error <- welch_error(a, b, design$paired)
  if (design$test == "few_clusters") error[2] <- min(n) - 1
  if (design$test == "cautious") error[2] <- min(if (is_lopsided(n)) min(n) - 1 else error[2], samples$df)
  errors <- list(error)
  if (n[1] != n[2] && design$test != "few_clusters") errors[[2]] <- pooled_error(a, b)
  if (design$test == "cautious" && is_lopsided(n) && error[1] > 0) {  # the one with the wider interval
    error <- errors[[which.max(sapply(errors, function(one) one[1] * qt(1 - alpha / 2, one[2])))]]
  }
  test <- t_test(mean(a) - mean(b), error[1], error[2])
  if (error[1] < 1e-11) test[c("statistic", "p")] <- NA  # the values have no spread
  if (design$test == "permutation") test$p <- permutation_p(a, b, design$paired)
  if (design$test == "cautious") test$p <- max(test$p, permutation_p(a, b, design$paired), na.rm = TRUE)
  c(test, list(errors = errors))
}
two_groups <- function(d, measure, design) {
  d <- d[hands$.group[d$like] %in% design$groups, ]
  d$first <- hands$.group[d$like] == design$groups[1]
  d$slot <- if (is.null(design$slot)) "all" else hands[[design$slot]][d$like]
  d$block <- if (is.null(design$block)) "all" else hands[[design$block]][d$own]
  d <- d[!is.na(d$slot), ]
  if (design$test == "adjusted") return(adjusted_test(d, measure, design))
  if (!design$stratified) return(test_of_samples(plain_samples(d, design), design))
  d$slot <- paste(d$slot, d$block)
  if (design$paired) return(test_of_samples(paired_on_same_hands(d, design$within_units), design))
  test_of_samples(samples_on_same_hands(d, in_blocks = !is.null(design$block)), design)
}
# Two one-sided tests that the difference lies within the bound.
within_bound <- function(test, bound) {
  p <- sapply(test$errors, function(error) pt((abs(test$estimate) - bound) / error[1], error[2]))
  list(estimate = test$estimate, statistic = NA, p = max(p))
}
