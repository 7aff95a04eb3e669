# R's numbers for whole terms, marginal means and pooled studies. Run from the project's root with Rscript.
suppressPackageStartupMessages({library(lmerTest); library(emmeans); library(clubSandwich); library(metafor)})
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE)
d <- merge(read.csv("tests/samples/factorial/moves.csv"), read.csv("tests/samples/factorial/people.csv"))
test <- d[d$phase == "test", ]
found <- NULL
keep <- function(case, table, ...) {
  numbers <- list(...)
  for (column in names(numbers)) {
    found <<- rbind(found, data.frame(case, table, row = seq_along(numbers[[column]]) - 1, column, value = numbers[[column]]))
  }
}
keep_means <- function(case, grid) {
  t <- summary(grid, type = "response")
  keep(case, "means", estimate = t[[attr(t, "estName")]], ci_low = t[[attr(t, "clNames")[1]]], ci_high = t[[attr(t, "clNames")[2]]])
  t <- summary(pairs(grid), type = "response")
  keep(case, "differences", estimate = t[[attr(t, "estName")]], p = t$p.value)
}
linear <- function(case, fit, by) {
  t <- anova(fit, type = 3)
  keep(case, "effects", df1 = t$NumDF, df2 = t$DenDF, statistic = t$`F value`, p = t$`Pr(>F)`)
  keep_means(case, emmeans(fit, by))
}
generalised <- function(case, fit, by) {
  t <- car::Anova(fit, type = 3)[-1, ]
  keep(case, "effects", df1 = t$Df, statistic = t$Chisq / t$Df, p = t$`Pr(>Chisq)`)
  keep_means(case, emmeans(fit, by))
}
linear("between", lmer(moves ~ training * pay + (1 | participant) + (1 | hand), test), c("training", "pay"))
linear("within", lmer(moves ~ pay * phase + (1 | participant), d), "pay")
linear("covariate", lmer(log(moves) ~ pay * age + training + (1 | participant), test), "pay")
options(contrasts = c("contr.sum", "contr.poly"))
control <- glmerControl("bobyqa")
generalised("poisson", glmer(moves ~ training * pay + (1 | participant), test, poisson, control), c("training", "pay"))
generalised("binomial", glmer(cbind(passes, moves - passes) ~ pay + (1 | participant), test, binomial, control), "pay")
for (family in c("gaussian", "poisson")) {
  fit <- if (family == "gaussian") lm(moves ~ training * pay, test) else glm(moves ~ training * pay, poisson, test)
  t <- do.call(rbind, lapply(list(2, 3:4, 5:6), function(at) Wald_test(fit, constrain_zero(at), "CR2", cluster = test$participant)))
  keep(paste("clustered", family), "effects", df2 = t$df_denom, statistic = t$Fstat, p = t$p_val)
}

studies <- list(
  alike = list(c(0.3, 0.35, 0.28), c(0.2, 0.1, 0.15)),
  two = list(c(1.2, 0.1), c(0.4, 0.2)),
  unlike = list(c(-0.2, 0.9, 0.4, 1.5, 0.1, 0.7), c(0.1, 0.5, 0.2, 0.3, 0.15, 0.6))
)
for (case in names(studies)) {
  y <- studies[[case]][[1]]
  se <- studies[[case]][[2]]
  keep(case, "studies", estimate = y, se = se)
  fits <- list(rma(y, sei = se, method = "EE"), rma(y, sei = se, test = "adhoc", control = list(threshold = 1e-10)))
  of <- function(name) sapply(fits, function(fit) c(fit[[name]]))
  keep(case, "pooled", estimate = of("beta"), ci_low = of("ci.lb"), ci_high = of("ci.ub"), p = of("pval"), tau2 = of("tau2"))
  keep(case, "heterogeneity", q = fits[[2]]$QE, p = fits[[2]]$QEp, i2 = fits[[2]]$I2 / 100)
}
write.csv(found, "tests/analysis/comparing/r_reviewer.csv", row.names = FALSE)
