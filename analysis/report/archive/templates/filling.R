# What is missing. A measure is a ratio of two sums, so each hand has a numerator, `top`, and a denominator, `bottom`.
parts_of <- function(columns) data.frame(top = numbers(columns$top), bottom = numbers(columns$bottom))
# The hands of a test. `own` is a row of `hands` of the same person, and `like` one with the same number and conditions.
# For a hand that was played, both are its own row.
lined_up <- function(own, like, top, bottom) {
  d <- data.frame(own, like, unit = hands$.unit[own], owner = hands$.owner[own], top, bottom)
  d[!is.na(d$top + d$bottom), ]
}
observed <- function(measure, chosen) {
  parts <- parts_of(measure)[chosen, ]
  lined_up(which(chosen), which(chosen), parts$top, parts$bottom)
}

# A hand that stopped after k moves gets the mean of the hands of its block that went beyond k. The longest go first,
# so that those are themselves complete. One that none outlasted counts as solved by its next move.
# `convert` changes each hand's parts beforehand, such as to a logarithm.
finished <- function(measure, convert = identity) {
  parts <- convert(parts_of(measure))
  if (!is.null(measure$left_midway)) parts$top[is_true(measure$left_midway)] <- NA
  about <- measure$unfinished
  if (is.null(about)) return(parts)
  unfinished <- is_true(about$flag)
  moves <- numbers(about$moves)
  block <- numbers(about$block)
  parts[unfinished, ] <- convert(parts_of(about))[unfinished, ]
  known <- !is.na(parts$top + parts$bottom)
  values <- cbind(top = ifelse(known, parts$top, 0), bottom = ifelse(known, parts$bottom, 0), moves = moves + unfinished)
  for (k in sort(unique(moves[unfinished]), decreasing = TRUE)) {
    for (one in unique(block[unfinished & moves == k])) {
      stopped <- which(unfinished & moves == k & block == one)
      longer <- which(moves > k & block == one)
      if (length(longer)) values[stopped, ] <- rep(colMeans(values[longer, , drop = FALSE]), each = length(stopped))
    }
  }
  if (about$own_pace) {  # a time grows with the moves, at the hand's own pace
    paced <- known & moves > 0
    values[paced, "top"] <- (parts$top * values[, "moves"] / moves)[paced]
    values[paced, "bottom"] <- parts$bottom[paced]
  }
  is_new <- unfinished & values[, "bottom"] > 0
  parts[is_new, ] <- values[is_new, c("top", "bottom"), drop = FALSE]
  parts
}

# How much of their gap from the stayers each leaver keeps, if they keep their own level. A gap over few hands is mostly
# luck, so each counts by its reliability (Spearman-Brown). Where all together say little, they are drawn towards 0.
kept_shares <- function(excess, exposed, played, lacking) {
  known <- rowSums(exposed) > 0
  excess <- excess[known, , drop = FALSE]
  exposed <- exposed[known, , drop = FALSE]
  n <- played[known]
  gaps <- rowSums(excess) / rowSums(exposed)
  within <- sum((excess - gaps * exposed)^2) / (sum(exposed) / sum(n))^2 / max(sum(n - 1), 1)
  between <- weighted.mean(gaps^2 - within / n, n)
  noise <- if (within > 0) within / max(between, within / 200) else 0
  reliability <- played / (played + noise)
  evidence <- sum(reliability[lacking > 0])
  trust <- evidence / (evidence + 1 / 4)
  reliability + trust * (reliability / weighted.mean(reliability, lacking) - reliability)
}
# Each donor's numerators if all had had the usual denominator in each hand, so that people count alike.
on_equal_terms <- function(top, bottom) {
  scale <- mean(rowSums(bottom)) / rowSums(bottom)
  top <- top * scale
  bottom <- bottom * scale
  exposure <- colMeans(bottom)
  rates <- ifelse(exposure > 0, colMeans(top) / exposure, 0)
  list(top = top + t(rates * (exposure - t(bottom))), exposure = exposure)
}
# A line from x to each column of y, by least squares unless its slopes are given, and its heights at `at`.
predicted <- function(x, y, at, slopes, no_spread) {
  centred <- x - mean(x)
  if (is.null(slopes)) slopes <- if (mean(centred^2) > no_spread) colSums(centred * y) / sum(centred^2) else 0 * y[1, ]
  outer(rep(1, length(at)), colMeans(y)) + outer(at - mean(x), slopes)
}
# The matrices are [person, hand]. Each person reached the first `played` hands, and the `counted` ones are filled in,
# from the person's gap from the stayers so far. `moved` is what a jackknife adds to each owner's numerators: how far
# the filled-in values of the others move without that owner. It leaves the mean as it is, and widens the error.
fill_in_leavers <- function(top, bottom, played, counted, owner, own_level) {
  stayed <- played == ncol(top)
  usual <- ratio(colSums(top[stayed, , drop = FALSE]), colSums(bottom[stayed, , drop = FALSE]))
  excess <- top - t(usual * t(bottom))
  exposed <- bottom * !is.na(excess)
  excess[is.na(excess)] <- 0
  gap_after <- function(k) ratio(rowSums(excess[, 1:k, drop = FALSE]), rowSums(exposed[, 1:k, drop = FALSE]))
  left <- !stayed & !is.na(gap_after(ncol(top)))
  filled <- list(top = NA * top, bottom = NA * top, moved = 0 * top)
  if (!any(left)) return(filled)
  totals <- drop(bottom %*% counted)
  owner_size <- ave(played, owner, FUN = length)
  if (own_level) shares <- kept_shares(excess, exposed, played, left * sapply(played, function(k) sum(counted[-(1:k)])))
  for (reached in unique(played[left])) {
    gap <- gap_after(reached)
    later <- which(counted & seq_along(counted) > reached)
    leavers <- which(left & played == reached)
    donors <- which(stayed & !is.na(gap) & rowSums(bottom[, later, drop = FALSE]) > 0)
    owners <- unique(owner[donors])
    if (length(owners) < 2) next
    even <- on_equal_terms(top[donors, later, drop = FALSE], bottom[donors, later, drop = FALSE])
    slopes <- if (own_level) even$exposure * shares[leavers[1]]
    no_spread <- 1e-9 * mean((gap[donors] - mean(gap[donors]))^2) + 1e-20
    from <- function(used) predicted(gap[donors[used]], even$top[used, , drop = FALSE], gap[leavers], slopes, no_spread)
    from_all <- from(TRUE)
    filled$top[leavers, later] <- from_all
    filled$bottom[leavers, later] <- rep(even$exposure, each = length(leavers))
    totals[leavers] <- totals[leavers] + sum(even$exposure)
    weights <- 1 / (totals[leavers] * owner_size[leavers])  # of a leaver's numerator in the value of their owner
    pulls <- matrix(0, length(owners), length(later))
    for (at in seq_along(owners)) {
      without <- from(owner[donors] != owners[at])
      pulls[at, ] <- colSums((from_all - without) * weights * (owner[leavers] != owners[at]))
    }
    pulls <- scale(pulls, scale = FALSE)
    people <- which(owner %in% owners)
    filled$moved[people, later] <- filled$moved[people, later] + pulls[match(owner[people], owners), ]
  }
  filled$moved <- filled$moved * totals
  filled
}
# The hands that count, and then those that leavers did not reach. The numerators are the jackknife's pseudo-values.
completed <- function(parts, lineup, own_level) {
  is_counted <- is_true(lineup$counted)
  added <- NULL
  if (!is.null(lineup$peers)) {
    player <- numbers(lineup$player)
    last_number <- ave(hands$.number, player, FUN = max)
    for (rows in split(seq_len(nrow(hands)), hands[[lineup$peers]])) {
      rows <- rows[order(hands$.number[rows])]
      last_rows <- rows[!duplicated(player[rows], fromLast = TRUE)]  # one for each person
      examples <- rows[is_true(lineup$example)[rows]]  # one for each hand
      places <- cbind(match(player[rows], player[last_rows]), match(hands$.number[rows], hands$.number[examples]))
      as_matrix <- function(values) {
        values <- ifelse(is.na(parts$top + parts$bottom), 0, values)[rows]
        unname(tapply(values, list(places[, 1], places[, 2]), sum, default = 0))
      }
      played <- findInterval(last_number[last_rows], hands$.number[examples])
      filled <- fill_in_leavers(
        as_matrix(parts$top), as_matrix(parts$bottom), played, is_counted[examples], hands$.owner[last_rows], own_level
      )
      usable <- is_counted[examples][places[, 2]] & !is.na(parts$top + parts$bottom)[rows]
      for (person in unique(places[usable, 1])) {
        own <- which(usable & places[, 1] == person)
        for (place in seq_len(played[person])) {  # for a hand that was skipped, the next one stands in, or else the last
          row <- rows[c(own[places[own, 2] >= place], own[length(own)])[1]]
          parts$top[row] <- parts$top[row] + filled$moved[person, place]
        }
      }
      new <- which(!is.na(filled$top), arr.ind = TRUE)
      pseudo <- filled$top + filled$moved
      added <- rbind(added, lined_up(last_rows[new[, 1]], examples[new[, 2]], pseudo[new], filled$bottom[new]))
    }
  }
  rbind(lined_up(which(is_counted), which(is_counted), parts$top[is_counted], parts$bottom[is_counted]), added)
}
