# Makes a synthetic, unbalanced study, and R's numbers for it. Run from the project's root with Rscript.
suppressPackageStartupMessages({library(afex); library(lmerTest); library(emmeans); library(clubSandwich)})
set.seed(13)
sizes <- c(5, 8, 6, 9, 4, 7)
cells <- expand.grid(training = c("long", "short"), pay = c("flat", "moves", "time"), stringsAsFactors = FALSE)
people <- cbind(participant = sprintf("p%02d", seq_len(sum(sizes))), cells[rep(1:6, sizes), ])
n <- nrow(people)
people$age <- sample(19:40, n, TRUE)
people$lab <- sample(1:3, n, TRUE)
people$sitting <- paste0("s", rep(1:6, sizes), sample(c("a", "b"), n, TRUE))
d <- merge(data.frame(hand = 1:12), people)
who <- match(d$participant, people$participant)
d$phase <- c("training", "test", "transfer")[(d$hand + 3) %/% 4]
d$clock <- c("off", "on")[1 + d$hand %% 2]
level <- 1.7 + rnorm(n, 0, 0.25)[who] + rnorm(12, 0, 0.2)[d$hand] + rnorm(n, 0, 0.3)[who] * (d$phase == "test") +
  0.4 * (d$training == "short" & d$pay == "time") + 0.2 * (d$phase == "test" & d$training == "short")
d$moves <- 1 + rpois(nrow(d), exp(level))
d$passes <- rbinom(nrow(d), d$moves - 1, plogis(-1 + rnorm(n, 0, 0.6)[who] + 0.4 * (d$pay == "time")))
d$violations <- rpois(nrow(d), 0.4 * exp(rnorm(n, 0, 0.7)[who]))
d <- d[-c(5, 40, 77, 130, 131, 260, 333), ]
d <- d[!(d$participant == "p09" & d$phase == "transfer"), ]
log <- cbind(d[c("participant", "hand", "phase", "clock", "moves", "passes", "violations")], group = d$training, source = "synthetic")
write.csv(log, "tests/samples/factorial/moves.csv", row.names = FALSE, quote = FALSE)
write.csv(people, "tests/samples/factorial/people.csv", row.names = FALSE, quote = FALSE)

found <- NULL
keep <- function(case, name, ...) {
  numbers <- list(...)
  for (column in names(numbers)) found <<- rbind(found, data.frame(case, name, column, value = numbers[[column]]))
}
keep_anova <- function(case, data, between = NULL, within = NULL) {
  fit <- suppressWarnings(suppressMessages(aov_ez("participant", "moves", data, between, within, fun_aggregate = mean)))
  t <- fit$anova_table
  keep(case, rownames(t), df1 = t$`num Df`, df2 = t$`den Df`, statistic = t$F, p = t$`Pr(>F)`, effect_size = t$ges)
  fit
}
keep_estimates <- function(case, name, grid) {
  t <- summary(grid, infer = TRUE, adjust = "none")
  keep(case, name, estimate = t[[attr(t, "estName")]], se = t$SE, df = t$df, ci_low = t$lower.CL, ci_high = t$upper.CL, p = t$p.value)
}
test <- d[d$phase == "test", ]
invisible(keep_anova("between", test, c("training", "pay")))
invisible(keep_anova("within", d, within = c("phase", "clock")))
invisible(keep_anova("four factors", d, c("training", "pay"), c("phase", "clock")))
# afex makes a column of each within level, and would take the phase "training" for the factor of that name.
fit <- keep_anova("mixed", transform(d, phase = paste0(phase, "__")), c("training", "pay"), "phase")
means <- emmeans(fit, ~ training * pay * phase)
keep_estimates("cells", with(means@grid, paste(training, pay, phase, sep = ":")), means)
simple <- pairs(emmeans(fit, ~ training | phase))
keep_estimates("simple", paste("long − short at", simple@grid$phase), simple)
simple <- pairs(emmeans(fit, ~ pay | training * phase))
keep_estimates("simple", with(simple@grid, paste(sub("-", "−", contrast), "at", paste(training, phase, sep = ":"))), simple)
two <- emmeans(fit, ~ training * phase)
weights <- with(two@grid, ifelse(training == "short", 1, -1) * ((phase == "test__") - (phase == "training__")))
keep_estimates("planned", "change", contrast(two, list(weights)))
keep_estimates("planned", "paid", contrast(emmeans(fit, ~ pay), list(c(-1, 0.5, 0.5))))

keep_lmer <- function(case, fit) {
  t <- coef(summary(fit))
  keep(case, rownames(t), estimate = t[, 1], se = t[, 2], df = t[, 3], statistic = t[, 4], p = t[, 5])
}
keep_glmer <- function(case, fit) {
  t <- coef(summary(fit))
  keep(case, rownames(t), estimate = t[, 1], se = t[, 2], statistic = t[, 3], p = t[, 4])
}
keep_cr2 <- function(case, fit, cluster) {
  t <- coef_test(fit, "CR2", cluster = cluster)
  keep(case, t$Coef, estimate = t$beta, se = t$SE, df = t$df_Satt, statistic = t$tstat, p = t$p_Satt)
}
keep_lmer("crossed", lmer(moves ~ training * pay + (1 | participant) + (1 | hand), test))
keep_lmer("slopes", lmer(moves ~ training * phase + age + (1 + phase | participant) + (1 | hand), d))
keep_lmer("uncorrelated", lmer(log(moves) ~ factor(lab) + scale(age) + hand + (1 + hand || participant), test))
keep_lmer("nested", lmer(moves ~ training + (1 | sitting / participant), test))
precise <- glmerControl("bobyqa", tolPwrss = 1e-12)
keep_glmer("poisson", glmer(moves ~ training * pay + (1 | participant) + (1 | hand), test, poisson, control = precise))
keep_glmer("binomial", glmer(cbind(passes, moves - passes) ~ pay + (1 | participant), test, binomial, control = precise))
keep_glmer("rate", glmer(violations ~ training + offset(log(moves + violations)) + (1 | participant), test, poisson, control = precise))
keep_cr2("cr2", lm(moves ~ training * pay + age, test), test$participant)
keep_cr2("cr2 sitting", lm(moves ~ training + clock, test), test$sitting)
keep_cr2("cr2 poisson", glm(moves ~ training + age, poisson, test, epsilon = 1e-14), test$participant)
keep_cr2("cr2 binomial", glm(cbind(passes, moves - passes) ~ pay + clock, binomial, test, epsilon = 1e-14), test$participant)
# Predictors in the thousands. lme4 needs them rescaled, which changes neither df nor p.
d$k <- (1500 + 700 * ((d$hand * 5) %% 12) + 900 * (d$phase == "test")) / 1000
d$count <- round(d$moves * exp((match(d$participant, people$participant) %% 5 - 2) * (d$k - 5) / 12))
in_ms <- function(case) {
  rows <- found$case == case & found$name == "k"
  found$value[rows & found$column %in% c("estimate", "se")] <<- found$value[rows & found$column %in% c("estimate", "se")] / 1000
  found$name[rows] <<- "ms"
}
keep_lmer("thousands", lmer(count ~ k + (1 + k | participant), d, control = lmerControl("bobyqa")))
in_ms("thousands")
keep_glmer("thousands poisson", glmer(count ~ k + (1 + k | participant), d, poisson, control = precise))
in_ms("thousands poisson")
found$name <- gsub("__", "", found$name)
found$value <- signif(found$value, 10)
write.csv(found, "tests/analysis/comparing/r_reference.csv", row.names = FALSE, fileEncoding = "UTF-8")
