# Writes the values that test_against_r.py holds our statistics to:
#   Rscript tests/analysis/stats/r_reference.R > tests/analysis/stats/r_reference.json
# Debian packages: r-cran-effectsize r-cran-geepack r-cran-bayesfactor r-cran-sandwich r-cran-survival r-cran-jsonlite
suppressPackageStartupMessages({library(effectsize); library(geepack); library(BayesFactor); library(sandwich); library(survival)})
options(warn = -1)
set.seed(2014)

row <- function(call, ...) list(call = call, values = lapply(list(...), function(x) unname(as.numeric(x))))

two_samples <- function(a, b, paired = FALSE) {
  t <- t.test(a, b, paired = paired)
  g <- hedges_g(a, b, paired = paired)
  w <- wilcox.test(a, b, paired = paired, conf.int = TRUE, tol.root = 1e-10, digits.rank = 10)
  r <- rank_biserial(a, b, paired = paired)
  pooled <- if (length(a) == length(b)) FALSE else c(FALSE, TRUE)
  one_sided <- function(equal) list(t.test(a, b, paired = paired, var.equal = equal, mu = -0.5, alternative = "greater"),
                                    t.test(a, b, paired = paired, var.equal = equal, mu = 0.5, alternative = "less"))
  sides <- do.call(c, lapply(pooled, one_sided))
  weaker <- sides[[which.max(sapply(sides, function(side) side$p.value))]]
  ninety <- range(sapply(pooled, function(equal) t.test(a, b, paired = paired, var.equal = equal, conf.level = 0.9)$conf.int))
  list(a = a, b = b, paired = paired, rows = list(
    welch = row("t.test(a, b, paired); effectsize::hedges_g(a, b, paired)", statistic = t$statistic, df = t$parameter, p = t$p.value,
                ci_low = t$conf.int[1], ci_high = t$conf.int[2], effect_size = g$Hedges_g, effect_low = g$CI_low, effect_high = g$CI_high),
    mann_whitney = row("wilcox.test(a, b, paired, conf.int = TRUE); effectsize::rank_biserial(a, b, paired)", statistic = w$statistic, p = w$p.value,
                       ci_low = w$conf.int[1], ci_high = w$conf.int[2], effect_size = r$r_rank_biserial, effect_low = r$CI_low, effect_high = r$CI_high,
                       estimate = if (paired) w$estimate else median(outer(a, b, "-"))),
    tost = row("t.test(a, b, paired, mu = -0.5, 'greater') and (mu = 0.5, 'less'); for unequal groups, with var.equal too", statistic = weaker$statistic, p = weaker$p.value,
               ci_low = ninety[1], ci_high = ninety[2]),
    bayes = row("BayesFactor::ttestBF(a, b, paired)", statistic = extractBF(ttestBF(a, b, paired = paired))$bf)))
}

samples <- list(
  small = two_samples(round(rlnorm(8, 1.7, 0.2), 4), round(rlnorm(8, 1.5, 0.2), 4)),
  unequal = two_samples(round(rlnorm(6, 1.5, 0.4), 4), round(rlnorm(24, 1.7, 0.1), 4)),
  ties = two_samples(rpois(15, 3), rpois(18, 4)),
  large = two_samples(round(rnorm(60, 5), 5), round(rnorm(70, 6.2), 5)),
  paired = two_samples(round(rnorm(12, 5.6), 4), round(rnorm(12, 5), 4), TRUE))

hands <- do.call(rbind, lapply(1:13, function(id) {
  n <- sample(4:9, 1)
  moves <- 1 + rpois(n, rlnorm(1, 1.4, 0.3))
  data.frame(participant = id, group = if (id <= 6) "red" else "blue", hand = 1:n, moves = moves, passes = rbinom(n, moves, rbeta(1, 3, 12)),
             solved = runif(n) > 0.15, age = sample(19:40, 1))
}))
hands$red <- as.numeric(hands$group == "red")

gee <- function(formula, family, data) {
  fit <- geeglm(formula, family, data, id = participant, corstr = "independence")
  # geepack has no Mancl-DeRouen errors. They are the clustered HC3 errors of the same model.
  plain <- glm(formula, family, data, control = list(epsilon = 1e-14))
  error <- sqrt(vcovCL(plain, cluster = data$participant, type = "HC3")["red", "red"])
  df <- length(unique(data$participant)) - 2
  b <- coef(fit)["red"]
  row("geepack::geeglm(formula, family, id = participant, corstr = 'independence'); sandwich::vcovCL(type = 'HC3')", estimate = exp(b),
      statistic = b / error, df = df, p = 2 * pt(-abs(b / error), df), ci_low = exp(b - qt(0.975, df) * error), ci_high = exp(b + qt(0.975, df) * error))
}
turns <- hands[rep(seq_len(nrow(hands)), hands$moves), ]
turns$passed <- as.numeric(sequence(hands$moves) <= turns$passes)
people <- aggregate(cbind(moves, red, age) ~ participant, hands[hands$solved, ], mean)
ancova <- lm(moves ~ red + age, people)
error <- sqrt(vcovHC(ancova, "HC3")["red", "red"])
three <- list(rnorm(7, 5), rnorm(9, 5.8, 2), rnorm(12, 4.5, 0.5))

cat(jsonlite::toJSON(list(
  version = R.version.string, samples = samples, hands = as.list(hands[names(hands) != "red"]),
  models = list(
    "moves gee" = gee(moves ~ red, poisson, hands[hands$solved, ]),
    "pass_rate gee" = gee(passed ~ red, binomial, turns),
    "moves adjusted" = row("lm(moves ~ red + age); sandwich::vcovHC('HC3')", estimate = coef(ancova)["red"], statistic = coef(ancova)["red"] / error, df = ancova$df.residual)),
  censored = row("survival::survfit(Surv(moves, solved) ~ participant), rmean = max(moves)",
                 means = summary(survfit(Surv(moves, solved) ~ participant, hands), rmean = max(hands$moves))$table[, "rmean"]),
  omnibus = c(list(groups = three), row("oneway.test", statistic = oneway.test(unlist(three) ~ rep(1:3, lengths(three)))$statistic)),
  holm = row("p.adjust(c(0.04, 0.01, NA, 0.03), 'holm')", p = p.adjust(c(0.04, 0.01, NA, 0.03), "holm"))
), auto_unbox = TRUE, digits = NA, pretty = TRUE, na = "null"), "\n")
