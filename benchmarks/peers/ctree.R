# For each CSV file named: the variables on the path to the node of partykit's ctree that has the
# highest z, one line a file. The outcome is y, over `days` or with follow-up `months` if present.
suppressMessages({
  library(partykit)
  library(survival)
})

best_path <- function(file) {
  table <- read.csv(file, stringsAsFactors = TRUE, na.strings = "")
  excess <- table$y - mean(table$y)
  if (!is.null(table$months)) {
    table$y <- Surv(table$months, table$y)
    excess <- residuals(coxph(table$y ~ 1))
  } else if (!is.null(table$days)) {
    table$y <- table$y / table$days
    excess <- table$y - mean(table$y)
  }
  if (!is.null(table$site)) {
    excess <- excess - ave(excess, table$site)
    table$site <- factor(table$site)
  }
  table[c("months", "days", "person", "household", "set", "weight")] <- NULL
  tree <- ctree(y ~ ., table)
  leaf <- fitted(tree)[["(fitted)"]]
  best <- list(z = 0, path = character())
  visit <- function(node, path) {
    inside <- leaf %in% nodeids(node, terminal = TRUE)
    share <- mean(inside)
    z <- if (share < 1) sum(excess[inside]) / sqrt(share * (1 - share)) else 0
    if (z > best$z) best <<- list(z = z, path = path)
    if (!is.terminal(node)) {
      variable <- names(tree$data)[varid_split(split_node(node))]
      for (kid in kids_node(node)) visit(kid, union(path, variable))
    }
  }
  visit(node_party(tree), character())
  setdiff(best$path, "site")
}

for (file in commandArgs(trailingOnly = TRUE)) cat(best_path(file), "\n")
