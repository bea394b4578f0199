"""Fit, split and poststratify data frames, for notebooks and scripts."""

from mrp_warehouse.api.estimating import poststratify
from mrp_warehouse.api.fitting import fit
from mrp_warehouse.api.splitting import SplitFrame, split_frame
from mrp_warehouse.api.studies import study_fit
from mrp_warehouse.inference.fit_result import Fit

__all__ = ["Fit", "SplitFrame", "fit", "poststratify", "split_frame", "study_fit"]
