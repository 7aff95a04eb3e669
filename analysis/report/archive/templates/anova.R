# Analysis of variance. Cells are numbered from 0, with the last factor changing fastest.
complete_units <- function(chosen) {
  chosen <- chosen[!is.na(chosen$anova_cell), ]
  chosen$cell <- as.numeric(chosen$anova_cell)
  chosen[ave(chosen$cell, chosen$.unit, FUN = function(cells) length(unique(cells))) == width, ]
}
# Each hand's own effect, fitted within units to the rows `used`. What cells could explain goes to the cells.
hand_effects <- function(d, used = TRUE) {
  hand <- indicators(d$anova_hand)
  centred <- function(columns) within_unit(as.matrix(columns)[used, , drop = FALSE], d$.unit[used], d$bottom[used])
  cells <- centred(indicators(d$cell))
  rest <- centred(hand) - cells %*% inverse_of(crossprod(cells)) %*% crossprod(cells, centred(hand))
  drop(hand %*% inverse_of(crossprod(rest)) %*% crossprod(rest, centred(d$top / d$bottom)))
}
# A row for each owner, with a value for each of its cells.
values_of <- function(d, effects = 0) {
  by <- list(d$.unit, d$cell %% width)
  units <- tapply(d$top - d$bottom * effects, by, sum) / tapply(d$bottom, by, sum)
  owner <- d$.owner[match(rownames(units), d$.unit)]
  rowsum(units, owner) / drop(rowsum(rep(1, length(owner)), owner))
}
means_of <- function(values, cell) c(t(rowsum(values, cell) / tabulate(cell)))
# The cell means, and what each between-cell adds to their covariance.
moments <- function(values, cell) {
  parts <- lapply(seq_len(max(cell)), function(at) {
    part <- matrix(0, max(cell) * ncol(values), max(cell) * ncol(values))
    own <- (at - 1) * ncol(values) + seq_len(ncol(values))
    part[own, own] <- cov(values[cell == at, , drop = FALSE]) / sum(cell == at)
    part
  })
  list(means = means_of(values, cell), parts = parts)
}
cells_of <- function(chosen, on_same_hands, resampled) {
  d <- complete_units(chosen)
  values <- values_of(d, if (on_same_hands) hand_effects(d) else 0)
  cell <- d$cell[match(rownames(values), d$.owner)] %/% width + 1
  cells <- c(list(values = values, cell = cell), moments(values, cell))
  if (on_same_hands) {  # a jackknife, since the hands' effects are estimated too
    without <- t(sapply(rownames(values), function(owner) {
      others <- rownames(values) != owner
      means_of(values_of(d, hand_effects(d, d$.owner != owner))[others, , drop = FALSE], cell[others])
    }))
    cells$parts <- lapply(split(seq_along(cell), cell), function(rows) cov(without[rows, ]) * (length(rows) - 1)^2 / length(rows))
  }
  if (resampled) {
    residuals <- values - (rowsum(values, cell) / tabulate(cell))[cell, , drop = FALSE]
    by_cell <- split(seq_along(cell), cell)
    drawn_within_cells <- function() unlist(lapply(by_cell, sample, replace = TRUE), use.names = FALSE)
    centred <- scale(values, scale = FALSE)
    cells$resamples <- list(
      bootstrap = replicate(resamples, moments(residuals[drawn_within_cells(), , drop = FALSE], sort(cell)), FALSE),
      permutation = replicate(resamples, moments(centred[sample(length(cell)), , drop = FALSE], cell), FALSE)
    )
  }
  cells
}
wald <- function(cells, weights) {
  gaps <- weights %*% cells$means
  covariance <- weights %*% Reduce(`+`, cells$parts) %*% t(weights)
  drop(t(gaps) %*% solve(covariance + diag(1e-14, nrow(weights)), gaps))
}
# Johansen (1980). With resamples, p is the largest of the formula's, the bootstrap's and the permutations'.
welch_james <- function(cells, weights, as_t = FALSE) {
  q <- nrow(weights)
  parts <- lapply(cells$parts, function(part) weights %*% part %*% t(weights))
  shares <- lapply(parts, function(part) solve(Reduce(`+`, parts), part))
  a <- sum(sapply(shares, function(s) sum(diag(s %*% s)) + sum(diag(s))^2) / (tabulate(cells$cell) - 1)) / 2
  f <- wald(cells, weights) / (q + 2 * a - 6 * a / (q + 2))
  p <- pf(f, q, q * (q + 2) / (3 * a), lower.tail = FALSE)
  if (abs(sum(weights)) < 1e-9) {
    for (way in cells$resamples) p <- max(p, share_as_extreme(sapply(way, wald, weights), wald(cells, weights)))
  }
  estimate <- if (as_t) drop(weights %*% cells$means) else NA
  list(estimate = estimate, statistic = if (as_t) sign(estimate) * sqrt(f) else f, p = p)
}
pooled_contrast <- function(cells, weights) {
  n <- tabulate(cells$cell)
  squares <- crossprod(cells$values - (rowsum(cells$values, cells$cell) / n)[cells$cell, , drop = FALSE])
  variance <- weights %*% kronecker(diag(1 / n, length(n)), squares) %*% t(weights) / sum(n - 1)
  t_test(drop(weights %*% cells$means), sqrt(drop(variance)), sum(n - 1))
}
# Type III, with the Greenhouse-Geisser correction.
classic_effect <- function(chosen, place) {
  d <- complete_units(chosen)
  sums <- aggregate(d[c("top", "bottom")], d[c(".unit", ".owner", between, within)], sum)
  values <- aggregate(list(value = sums$top / sums$bottom), sums[c(".owner", between, within)], mean)
  for (name in within) values[[name]] <- paste0("level_", as.integer(factor(values[[name]])))  # they become names
  table <- suppressMessages(afex::aov_ez(".owner", "value", values, between, within))$anova_table
  list(estimate = NA, statistic = table$F[place], p = table$`Pr(>F)`[place])
}
