# Models. Each kind of test gives a table with a row for each term: its estimate, statistic and p.
mixed_model <- function(formula, family, chosen) {
  if (family == "gaussian") lmerTest::lmer(formula, chosen)
  else lme4::glmer(formula, chosen, family, control = lme4::glmerControl("bobyqa"))
}
by_model <- function(fit) {
  table <- coef(summary(fit))
  table[, c(1, ncol(table) - 1, ncol(table)), drop = FALSE]
}
regression <- function(fixed, family, chosen, more = NULL) {
  frame <- model.frame(fixed, chosen)
  design <- cbind(model.matrix(fixed, frame), more)
  colnames(design) <- seq_len(ncol(design))
  independent <- qr(design)
  design <- design[, independent$pivot[seq_len(independent$rank)], drop = FALSE]
  outcome <- model.response(frame)
  if (family == "gaussian") lm(outcome ~ 0 + design) else glm(outcome ~ 0 + design, family, offset = model.offset(frame))
}
by_owner <- function(fit, chosen) {
  as.matrix(as.data.frame(clubSandwich::coef_test(fit, "CR2", cluster = chosen$.owner))[c("beta", "tstat", "p_Satt")])
}
by_hand <- function(fit, chosen) {
  design <- model.matrix(fit) * sqrt(if (is.null(fit$weights)) 1 else fit$weights)
  t(sapply(seq_len(ncol(design)), function(at) {
    sandwich <- cr2(design, residuals(fit, "pearson"), chosen$hand_number, at)
    unlist(t_test(coef(fit)[[at]], sandwich$error, sandwich$df))
  }))
}
model_fits <- function(formula, fixed, family, chosen, kinds) {
  sapply(kinds, simplify = FALSE, function(kind) {
    if (kind == "model") return(mixed_model(formula, family, chosen))
    regression(fixed, family, chosen, if (kind == "clustered_same_hands") indicators(chosen$hand_number))
  })
}
model_tests <- function(fits, chosen) {
  sapply(names(fits), simplify = FALSE, function(kind) switch(kind,
    model = by_model(fits[[kind]]), by_hand = by_hand(fits[[kind]], chosen), by_owner(fits[[kind]], chosen)
  ))
}
# Whether the weighted sums of the coefficients in the rows of `weights` are all 0.
joint_test <- function(fit, kind, weights, chosen) {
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
  test <- clubSandwich::Wald_test(fit, weights, "CR2", cluster = if (kind == "by_hand") chosen$hand_number else chosen$.owner)
  list(estimate = NA, statistic = test$Fstat, p = test$p_val)
}
whole_term_test <- function(fits, weights, kinds, chosen) {
  largest_p(lapply(kinds, function(kind) joint_test(fits[[kind]], kind, weights, chosen)))
}
# The model's estimate, with the test that has the largest p.
term_test <- function(tests, at, kinds) {
  largest_p(lapply(tests[kinds], function(table) {
    list(estimate = tests[[kinds[1]]][at, 1], statistic = table[at, 2], p = table[at, 3])
  }))
}
