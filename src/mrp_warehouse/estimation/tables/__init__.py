"""Turn the pipeline's long tables into the frames and observations that the library takes."""
