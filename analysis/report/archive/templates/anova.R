# Analysis of variance. Cells are numbered from 0, with the last factor changing fastest.
# The hands of the units that have all covariates, and a value in each of their cells.
complete_units <- function(d, measure, design) {
  width <- prod(design$within)
  d$cell <- numbers(design$cell)[d$like]
  d <- d[!is.na(d$cell), ]
  d$between <- d$cell %/% width + 1
  d$within <- d$cell %% width + 1
  totals <- tapply(d$bottom, list(d$unit, d$within), sum, default = 0)
  units <- rownames(totals)[rowSums(totals > 0) == width]
  if (!is.null(design$covariates)) units <- units[complete.cases(covariates_of(units, measure, design$covariates))]
  d[d$unit %in% units, ]
}
# From a row for each unit to their mean for each owner.
owners_means <- function(units, d) {
  owner <- d$owner[match(rownames(units), d$unit)]
  rowsum(units, owner) / drop(rowsum(rep(1, length(owner)), owner))
}
# A row for each owner, with a value for each of its cells.
values_of <- function(d, effects = 0) {
  by <- list(d$unit, d$within)
  owners_means(tapply(d$top - d$bottom * effects, by, sum) / tapply(d$bottom, by, sum), d)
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
# An analysis of covariance: the values at the covariates' means, and for each owner the cell means without it.
at_the_mean <- function(values, cell, terms) {
  columns <- cbind(outer(cell, seq_len(max(cell)), "==") * 1, terms)
  is_cell <- seq_len(ncol(columns)) <= max(cell)
  fitted_to <- function(rows) qr.solve(columns[rows, , drop = FALSE], values[rows, , drop = FALSE])
  list(
    values = values - columns[, !is_cell, drop = FALSE] %*% fitted_to(TRUE)[!is_cell, , drop = FALSE],
    without = do.call(rbind, lapply(seq_along(cell), function(at) c(t(fitted_to(-at)[is_cell, , drop = FALSE]))))
  )
}
cells_of <- function(d, measure, design) {
  d <- complete_units(d, measure, design)
  on_same_hands <- !is.null(design$hand)
  less_hands <- function(used) values_of(d, hand_effects(d, hands[[design$hand]][d$like], d$cell, used))
  values <- if (on_same_hands) less_hands(TRUE) else values_of(d)
  cell <- d$between[match(rownames(values), d$owner)]
  # The hands' effects and the covariates' slopes are estimated too, so the errors come from a jackknife.
  without <- NULL
  if (on_same_hands) {
    without <- t(sapply(rownames(values), function(owner) {
      others <- rownames(values) != owner
      means_of(less_hands(d$owner != owner)[others, , drop = FALSE], cell[others])
    }))
  }
  if (!is.null(design$covariates)) {
    terms <- standardised(covariates_of(unique(d$unit), measure, design$covariates))
    rownames(terms) <- unique(d$unit)
    adjusted <- at_the_mean(values, cell, owners_means(terms, d))
    # To what the hands' effects add to the error, add what the covariates change in it.
    without <- adjusted$without + if (on_same_hands) without - at_the_mean(values, cell, NULL)$without else 0
    values <- adjusted$values
  }
  cells <- c(list(values = values, cell = cell), moments(values, cell))
  if (!is.null(without)) {
    cells$parts <- lapply(split(seq_along(cell), cell), function(rows) cov(without[rows, ]) * (length(rows) - 1)^2 / length(rows))
  }
  if (design$resampled) {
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
welch_james <- function(cells, weights) {
  q <- nrow(weights)
  parts <- lapply(cells$parts, function(part) weights %*% part %*% t(weights))
  shares <- lapply(parts, function(part) solve(Reduce(`+`, parts), part))
  a <- sum(sapply(shares, function(s) sum(diag(s %*% s)) + sum(diag(s))^2) / (tabulate(cells$cell) - 1)) / 2
  f <- wald(cells, weights) / (q + 2 * a - 6 * a / (q + 2))
  p <- pf(f, q, q * (q + 2) / (3 * a), lower.tail = FALSE)
  if (abs(sum(weights)) < 1e-9) {
    for (way in cells$resamples) p <- max(p, share_as_extreme(sapply(way, wald, weights), wald(cells, weights)))
  }
  list(estimate = NA, statistic = f, p = p, direction = drop(weights %*% cells$means))
}
unpooled_contrast <- function(cells, weights) {
  test <- welch_james(cells, weights)
  modifyList(test, list(estimate = test$direction, statistic = sign(test$direction) * sqrt(test$statistic)))
}
pooled_contrast <- function(cells, weights) {
  n <- tabulate(cells$cell)
  squares <- crossprod(cells$values - (rowsum(cells$values, cells$cell) / n)[cells$cell, , drop = FALSE])
  variance <- weights %*% kronecker(diag(1 / n, length(n)), squares) %*% t(weights) / sum(n - 1)
  t_test(drop(weights %*% cells$means), sqrt(drop(variance)), sum(n - 1))
}
# Type III, with the Greenhouse-Geisser correction.
classic_effect <- function(cells, design, place) {
  sizes <- c(design$between, design$within)
  factors <- paste0("factor_", seq_along(sizes))
  grid <- rev(expand.grid(lapply(rev(sizes), function(size) paste0("level_", seq_len(size)))))
  names(grid) <- factors
  values <- cells$values
  long <- grid[c((cells$cell - 1) * ncol(values) + col(values)), , drop = FALSE]
  long$owner <- factor(row(values))
  long$value <- c(values)
  is_between <- seq_along(sizes) <= length(design$between)
  between <- if (any(is_between)) factors[is_between]
  within <- if (!all(is_between)) factors[!is_between]
  table <- suppressMessages(afex::aov_ez("owner", "value", long, between, within))$anova_table
  list(estimate = NA, statistic = table$F[place], p = table$`Pr(>F)`[place], direction = NA)
}
