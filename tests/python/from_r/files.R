# Writes one made-up survey in the formats that only R makes. Run in this folder.
library(haven)
n <- 120
i <- seq_len(n)
survey <- tibble::tibble(
  area = factor(c("north", "s\u00fcd")[i %% 2 + 1]),
  sex = c("f", "m", "f")[i %% 3 + 1],
  q = labelled_spss(c(1, 1, 2, 8, 9)[i %% 5 + 1], c(Yes = 1, No = 2, Unsure = 8, Refused = 9), na_values = c(8, 9)),
  stata = labelled(c(1, 1, 2, tagged_na("a"), NA)[i %% 5 + 1], c(Yes = 1, No = 2, Unsure = tagged_na("a"))),
  day = as.Date("2024-03-01") + i %% 2,
  moment = as.POSIXct("2024-03-01 23:30", tz = "America/Chicago"),
  id = bit64::as.integer64("9007199254740992") + i,
  flag = c(TRUE, FALSE, NA)[i %% 3 + 1],
  count = c(7L, NA)[i %% 2 + 1]
)
saveRDS(survey, "survey.rds")
arrow::write_feather(survey, "survey.feather")
arrow::write_parquet(survey, "survey.parquet")
plain <- data.frame(area = as.character(survey$area), sex = survey$sex, q = as.vector(survey$q), day = survey$day)
write_sas(plain, "survey.sas7bdat")
write.table(plain, "survey.txt", fileEncoding = "UTF-8")

frame <- data.table::CJ(area = c("north", "s\u00fcd"), sex = c("f", "m"))[, count := 100L]
waves <- list(june = plain, july = plain[1:10, ])
trap <- function() stop("never run")
save(frame, waves, trap, file = "several.RData", compress = "xz")
