# The covariates of some units, as a data frame. The baseline is the same measure in the baseline's hands.
covariates_of <- function(units, measure, named) {
  rows <- match(units, hands$.unit)
  terms <- data.frame(row.names = units)
  for (name in named$numbers) terms[[name]] <- numbers(name)[rows]
  for (name in named$labels) terms[[name]] <- hands[[name]][rows]
  if (!is.null(named$baseline)) {
    parts <- finished(measure)
    used <- is_true(named$baseline) & !is.na(parts$top + parts$bottom)
    sums <- rowsum(parts[used, ], hands$.unit[used])
    terms$.baseline <- ratio(sums$top, sums$bottom)[match(units, rownames(sums))]
  }
  terms
}
# As a matrix with a mean of 0 in each column. Labels become indicators, and a column that never varies is left out.
standardised <- function(terms) {
  columns <- lapply(terms, function(term) if (is.numeric(term)) term else indicators(term)[, -1, drop = FALSE])
  columns <- do.call(cbind, unname(columns))
  scale(columns[, apply(columns, 2, function(column) any(column != column[1])), drop = FALSE])
}
