# Models. A frame has a row for each hand that has an outcome and all predictors.
frame_of <- function(d, design) {
  frame <- data.frame(.top = d$top, .bottom = d$bottom, .owner = d$owner, .number = hands$.number[d$like], .row = d$own)
  rows_for <- function(name) if (name %in% design$of_the_person) d$own else d$like
  for (name in design$numbers) frame[[name]] <- numbers(name)[rows_for(name)]
  for (name in names(design$factors)) frame[[name]] <- factor(hands[[name]][rows_for(name)], design$factors[[name]])
  frame[complete.cases(frame) & frame$.bottom > 0, ]
}
# `.outcome` is what a linear model takes.
with_outcome <- function(frame, values, design, played_values = values) {
  frame$.outcome <- if (design$scaled) (values - mean(played_values)) / sd(played_values) else values
  frame
}
played_frame <- function(measure, chosen, design) {
  frame <- frame_of(observed(measure, chosen), design)
  for (name in setdiff(design$groupings, names(frame))) frame[[name]] <- hands[[name]][frame$.row]
  frame <- frame[complete.cases(frame), ]
  with_outcome(frame, design$transform(frame$.top / frame$.bottom), design)
}
# A linear model's hands are filled in on the scale of its outcome, such as a logarithm. Only a pace comes before that.
completed_frame <- function(measure, lineup, own_level, design, played) {
  convert <- function(parts) {
    if (design$family != "gaussian") return(parts)
    values <- suppressWarnings(design$transform(ratio(parts$top, parts$bottom)))
    data.frame(top = ifelse(is.finite(values), values, NA), bottom = 1)
  }
  parts <- if (isTRUE(measure$unfinished$own_pace)) convert(finished(measure)) else finished(measure, convert)
  frame <- frame_of(completed(parts, lineup, own_level), design)
  with_outcome(frame, frame$.top / frame$.bottom, design, played$.top / played$.bottom)
}
mixed_model <- function(design, played) {
  right <- design$whole[[2]]
  if (design$family == "gaussian") return(lmerTest::lmer(as.formula(bquote(.outcome ~ .(right))), played))
  formula <- switch(design$family,
    poisson = bquote(.top ~ .(right) + offset(log(.bottom))), binomial = bquote(cbind(.top, .bottom - .top) ~ .(right))
  )
  lme4::glmer(as.formula(formula), played, design$family, control = lme4::glmerControl("bobyqa"))
}
# A pseudo-value can lie outside a family's range. The estimating equations allow that, but R's start and deviance do not.
for_pseudo_values <- function(family) {
  family$initialize <- expression(n <- rep(1, nobs), mustart <- rep(weighted.mean(y, weights), nobs))
  family$dev.resids <- function(y, mu, weights) weights * (y - mu)^2 / family$variance(mu)
  family$aic <- function(...) NA
  family
}
regression <- function(design, frame, more = NULL) {
  columns <- cbind(model.matrix(design$fixed, frame), more)
  colnames(columns) <- seq_len(ncol(columns))
  independent <- qr(columns)
  columns <- columns[, independent$pivot[seq_len(independent$rank)], drop = FALSE]
  outcome <- frame$.outcome
  top <- frame$.top
  bottom <- frame$.bottom
  control <- glm.control(1e-12, 100)
  switch(design$family,
    gaussian = lm(outcome ~ 0 + columns),
    poisson = glm(top ~ 0 + columns, for_pseudo_values(poisson()), offset = log(bottom), control = control),
    binomial = glm(outcome ~ 0 + columns, for_pseudo_values(binomial()), weights = bottom, control = control)
  )
}
# Each kind of test gives a table with a row for each term: its estimate, statistic and p.
by_model <- function(fit) {
  table <- coef(summary(fit))
  table[, c(1, ncol(table) - 1, ncol(table)), drop = FALSE]
}
by_owner <- function(fit, frame) {
  as.matrix(as.data.frame(clubSandwich::coef_test(fit, "CR2", cluster = frame$.owner))[c("beta", "tstat", "p_Satt")])
}
by_hand <- function(fit, frame) {
  design <- model.matrix(fit) * sqrt(if (is.null(fit$weights)) 1 else fit$weights)
  t(sapply(seq_len(ncol(design)), function(at) {
    sandwich <- cr2(design, residuals(fit, "pearson"), frame$.number, at)
    unlist(t_test(coef(fit)[[at]], sandwich$error, sandwich$df))
  }))
}
# The mixed model knows only the hands that were `played`. The plain regressions take the `frame`.
model_fits <- function(design, frame, played, kinds) {
  sapply(kinds, simplify = FALSE, function(kind) {
    if (kind == "model") return(mixed_model(design, played))
    regression(design, frame, if (kind == "clustered_same_hands") indicators(frame$.number))
  })
}
model_tests <- function(fits, frame) {
  sapply(names(fits), simplify = FALSE, function(kind) switch(kind,
    model = by_model(fits[[kind]]), by_hand = by_hand(fits[[kind]], frame), by_owner(fits[[kind]], frame)
  ))
}
# Whether the weighted sums of the coefficients in the rows of `weights` are all 0.
joint_test <- function(fit, kind, weights, frame) {
  if (inherits(fit, "lmerModLmerTest")) {
    test <- lmerTest::contestMD(fit, weights)
    return(list(estimate = NA, statistic = test[["F value"]], p = test[["Pr(>F)"]]))
  }
  if (kind == "model") {
    sums <- weights %*% lme4::fixef(fit)
    wald <- drop(t(sums) %*% solve(weights %*% as.matrix(vcov(fit)) %*% t(weights), sums))
    return(list(estimate = NA, statistic = wald / nrow(weights), p = pchisq(wald, nrow(weights), lower.tail = FALSE)))
  }
  if (kind == "by_hand") {
    design <- model.matrix(fit) * sqrt(if (is.null(fit$weights)) 1 else fit$weights)
    outcome <- residuals(fit, "pearson") + drop(design %*% coef(fit))
    fit <- lm(outcome ~ 0 + design)
  }
  weights <- cbind(weights, matrix(0, nrow(weights), length(coef(fit)) - ncol(weights)))
  test <- clubSandwich::Wald_test(fit, weights, "CR2", cluster = if (kind == "by_hand") frame$.number else frame$.owner)
  list(estimate = NA, statistic = test$Fstat, p = test$p_val)
}
whole_term_test <- function(fits, weights, kinds, frame) {
  test <- largest_p(lapply(kinds, function(kind) joint_test(fits[[kind]], kind, weights, frame)))
  first <- fits[[kinds[1]]]
  estimates <- if (kinds[1] == "model") lme4::fixef(first) else coef(first)
  c(test, list(direction = drop(weights %*% estimates[seq_len(ncol(weights))])))
}
# The first test's estimate, with the test that has the largest p.
term_test <- function(tests, at, kinds) {
  estimate <- tests[[kinds[1]]][at, 1]
  largest_p(lapply(tests[kinds], function(table) {
    list(estimate = estimate, statistic = table[at, 2], p = table[at, 3], direction = estimate)
  }))
}
