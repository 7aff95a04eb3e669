# Two groups.
t_of <- function(a, b) {
  if (paired) return(mean(a - b) / sqrt(var(a - b) / length(a)))
  (mean(a) - mean(b)) / sqrt(var(a) / length(a) + var(b) / length(b))
}
permutation_test <- function(a, b) {
  relabelled <- function() {
    if (paired) return(t_of((a - b) * sample(c(-1, 1), length(a), TRUE), 0))
    all <- sample(c(a, b))
    t_of(all[seq_along(a)], all[-seq_along(a)])
  }
  p <- if (mean(a) == mean(b)) 1 else share_as_extreme(abs(replicate(resamples, relabelled())), abs(t_of(a, b)))
  list(estimate = mean(a) - mean(b), statistic = t_of(a, b), p = p)
}
# One value for each owner and group.
plain_samples <- function(chosen) {
  sums <- aggregate(chosen[c("top", "bottom")], chosen[c(".unit", ".owner", "first")], sum)
  if (within_units) sums <- sums[ave(sums$top, sums$.unit, FUN = length) == 2, ]
  values <- tapply(sums$top / sums$bottom, list(sums$.owner, sums$first), mean)
  if (paired) values <- values[complete.cases(values), ]
  list(a = na.omit(values[, "TRUE"]), b = na.omit(values[, "FALSE"]))
}
# Least squares with an effect for each hand. An owner's value is its group's mean plus its influence on the difference.
samples_on_same_hands <- function(d, in_blocks) {
  d <- d[d$slot %in% intersect(d$slot[d$first], d$slot[!d$first]), ]
  own <- ave(d$bottom, d$slot, d$first, FUN = sum)
  all <- ave(d$bottom, d$slot, FUN = sum)
  weights <- (all - own) / all / sum((d$bottom * (all - own) / all)[d$first])
  means <- c(sum((weights * d$top)[d$first]), sum((weights * d$top)[!d$first]))
  fitted <- ave(d$top, d$slot, FUN = sum) / all + (means[1] - means[2]) * ifelse(d$first, 1, -1) * (all - own) / all
  shrinkage <- sqrt((1 - d$bottom / all) / (1 - 1 / length(unique(d$.owner))))
  influence <- weights * (d$top - d$bottom * fitted) / shrinkage
  df <- Inf
  if (in_blocks) {  # such as trainings. Where a block has few people of one group, they carry most of the error.
    leverage_of <- function(shares) shares^2 / sum(shares[!duplicated(d$.owner)]^2)
    leverage <- leverage_of(ave(weights * d$bottom, d$.owner, FUN = sum))
    if_even <- leverage_of(1 / ave(as.numeric(!duplicated(d$.owner)), d$first, FUN = sum))
    influence <- influence * sqrt((1 - if_even) / (1 - leverage))
    df <- max(1 / sum(leverage[!duplicated(d$.owner)]^2) - 2, 1)
  }
  values <- function(side, mean) {
    sums <- drop(rowsum(influence[side], d$.owner[side]))
    mean + length(sums) * (sums - mean(sums))
  }
  list(a = values(d$first, means[1]), b = values(!d$first, means[2]), df = df)
}
# The same with an effect for each person or cluster too, as differences whose mean has the CR2 error.
paired_on_same_hands <- function(d) {
  d$pair <- if (within_units) d$.unit else d$.owner
  d <- d[d$pair %in% intersect(d$pair[d$first], d$pair[!d$first]), ]
  columns <- within_unit(cbind(d$top / d$bottom, d$first, indicators(d$slot)), d$pair, d$bottom)
  fit <- lm.fit(columns[, -1], columns[, 1])
  sandwich <- cr2(columns[, -1], fit$residuals, d$.owner, 1)
  deviations <- sandwich$influence - mean(sandwich$influence)
  differences <- fit$coefficients[1] + deviations / sd(deviations) * sandwich$error * sqrt(length(deviations))
  list(a = differences, b = 0 * differences, df = sandwich$df)
}
two_groups <- function(chosen, pair, test, slot = NULL, in_blocks = FALSE) {
  chosen <- chosen[chosen$group %in% pair, ]
  chosen$first <- chosen$group == pair[1]
  if (is.null(slot)) samples <- plain_samples(chosen) else {
    chosen$slot <- chosen[[slot]]
    chosen <- chosen[!is.na(chosen$slot), ]
    samples <- if (paired) paired_on_same_hands(chosen) else samples_on_same_hands(chosen, in_blocks)
  }
  a <- samples$a
  b <- samples$b
  if (test == "permutation") return(permutation_test(a, b))
  welch <- t.test(a, b, paired = paired)
  if (test == "welch") return(t_test(mean(a) - mean(b), welch$stderr, welch$parameter))
  # On the same hands: the largest p of the permutation test and of t tests that are cautious in small, unequal groups.
  n <- c(length(a), length(b))
  is_lopsided <- min(n) < 30 && max(n) >= 1.5 * min(n)
  tests <- list(t_test(mean(a) - mean(b), welch$stderr, min(if (is_lopsided) min(n) - 1 else welch$parameter, samples$df)))
  if (is_lopsided) tests[[2]] <- t_test(mean(a) - mean(b), t.test(a, b, var.equal = TRUE)$stderr, sum(n) - 2)
  found <- largest_p(tests)
  found$p <- max(found$p, permutation_test(a, b)$p)
  found
}
