# Models. Each kind of test gives a table with a row for each term: its estimate, statistic and p.
mixed_model <- function(formula, family, chosen) {
  if (family == "gaussian") fit <- lmerTest::lmer(formula, chosen)
  else fit <- lme4::glmer(formula, chosen, family, control = lme4::glmerControl("bobyqa"))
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
model_tests <- function(formula, fixed, family, chosen, kinds) {
  sapply(kinds, simplify = FALSE, function(kind) switch(kind,
    model = mixed_model(formula, family, chosen),
    clustered = by_owner(regression(fixed, family, chosen), chosen),
    clustered_same_hands = by_owner(regression(fixed, family, chosen, indicators(chosen$hand_number)), chosen),
    by_hand = by_hand(regression(fixed, family, chosen), chosen)
  ))
}
# The model's estimate, with the test that has the largest p.
term_test <- function(tests, at, kinds) {
  largest_p(lapply(tests[kinds], function(table) {
    list(estimate = tests[[kinds[1]]][at, 1], statistic = table[at, 2], p = table[at, 3])
  }))
}
