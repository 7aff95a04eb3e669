# What several tests share.
ratio <- function(top, bottom) ifelse(bottom > 0, top / bottom, NA)
t_test <- function(estimate, error, df) {
  list(estimate = estimate, statistic = estimate / error, p = 2 * pt(-abs(estimate / error), df), direction = estimate)
}
largest_p <- function(tests) tests[[which.max(sapply(tests, function(test) test$p))]]
share_as_extreme <- function(resampled, observed) {
  (sum(resampled >= observed * (1 - 1e-9), na.rm = TRUE) + 1) / (length(resampled) + 1)
}
indicators <- function(labels) 1 * outer(labels, unique(labels), "==")
# A power of a symmetric matrix, in which a direction of size 0 stays 0.
power_of <- function(m, power, zero = 1e-10) {
  parts <- eigen(m, symmetric = TRUE)
  parts$vectors %*% (ifelse(parts$values > zero, pmax(parts$values, zero)^power, 0) * t(parts$vectors))
}
inverse_of <- function(m) power_of(m, -1, 1e-10 * max(abs(m)))
# Each column less its unit's weighted mean, scaled so that plain least squares is weighted least squares.
within_unit <- function(columns, unit, weights) {
  means <- rowsum(columns * weights, unit) / drop(rowsum(weights, unit))
  (columns - means[unit, , drop = FALSE]) * sqrt(weights)
}
# The CR2 error of the coefficient `at`, with Satterthwaite's df (Bell and McCaffrey 2002).
cr2 <- function(design, residuals, cluster, at) {
  bread <- inverse_of(crossprod(design))
  parts <- lapply(split(seq_along(cluster), cluster), function(rows) {
    own <- design[rows, , drop = FALSE]
    weights <- power_of(diag(length(rows)) - own %*% bread %*% t(own), -0.5) %*% own %*% bread[, at]
    c(sum(weights * residuals[rows]), sum(weights^2), crossprod(own, weights))
  })
  parts <- do.call(rbind, parts)
  shared <- parts[, -(1:2), drop = FALSE]
  products <- diag(parts[, 2]) - shared %*% bread %*% t(shared)
  list(influence = parts[, 1], error = sqrt(sum(parts[, 1]^2)), df = sum(diag(products))^2 / sum(products^2))
}
# Each hand's own effect, fitted within units to the rows `used`. What cells could explain goes to the cells.
hand_effects <- function(d, hand, cell, used = TRUE) {
  used <- used & d$bottom > 0
  centred <- function(columns) within_unit(as.matrix(columns)[used, , drop = FALSE], d$unit[used], d$bottom[used])
  inverse <- function(columns) power_of(crossprod(columns), -1, 1e-10 * sum(d$bottom))
  hand <- indicators(hand)
  cells <- centred(indicators(cell))
  rest <- centred(hand)
  rest <- rest - cells %*% inverse(cells) %*% crossprod(cells, rest)
  drop(hand %*% (inverse(rest) %*% crossprod(rest, centred(d$top / d$bottom))))
}
