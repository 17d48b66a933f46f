"""The results of `screen-variables`, and the evidence that `validate-rules` adds."""
