# Writes formulas.tsv: random formulas, with what R and lme4 make of each. Run it in this folder.
suppressMessages(library(lme4))
set.seed(1)
pick <- function(...) sample(c(...), 1)
part <- function(depth) {
  if (depth == 0) return(pick("a", "b", "c", "x", "z", "log(z)"))
  switch(pick("name", "sum", "sum", "product", "product", "brackets", "power"),
    name = part(0),
    sum = paste(part(depth - 1), pick("+", "+", "+", "-"), part(depth - 1)),
    product = paste(part(depth - 1), pick("*", ":", ":", "/", "%in%"), part(depth - 1)),
    brackets = paste0("(", part(depth - 1), ")"),
    power = paste0("(", part(0), " + ", part(depth - 1), ")^", pick(2, 3)))
}
with_intercept <- function(text) sprintf(pick("%s", "%s", "%s", "0 + %s", "%s - 1", "%s + 0", "-1 + %s", "1 + %s"), text)
labels_of <- function(formula) {
  found <- terms(formula)
  c(if (attr(found, "intercept")) "1", attr(found, "term.labels"))
}

data <- expand.grid(a = c("p", "q"), b = c("p", "q", "r"), c = c("p", "q"), copy = 1:12)
row <- seq_len(nrow(data))
data <- transform(data, x = 3 + sin(row^2), z = 2 + cos(row^3), y = sin(row * sqrt(row)))
write.csv(data, "data.csv", row.names = FALSE, quote = FALSE)

describe <- function(text) {
  whole <- as.formula(paste("y ~", text))
  grouped <- lapply(findbars(whole), function(bar) {
    paste(labels_of(as.formula(call("~", bar[[2]]))), "|", deparse(bar[[3]]))
  })
  fixed <- nobars(whole)
  data.frame(formula = text, terms = paste(c(labels_of(fixed), unlist(grouped)), collapse = ";"),
             residual_squares = signif(deviance(lm(fixed, data)), 10))
}
texts <- replicate(700, {
  text <- with_intercept(part(pick(1, 2, 3)))
  if (runif(1) > 0.3) text
  else sprintf("%s + (%s | %s)", text, with_intercept(part(1)), pick("g", "g:h", "g/h", "g * h"))
})
write.table(do.call(rbind, lapply(unique(texts), describe)), "formulas.tsv", sep = "\t", row.names = FALSE, quote = FALSE)
