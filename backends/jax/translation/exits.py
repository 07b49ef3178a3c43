"""The hidden variables by which `return`, `break` and `continue` leave a block."""

# The name of the variable that holds one of the codes below, and of the one for the result.
EXIT, RESULT = "<exit>", "<result>"
# ENDED is for a `while` whose test has failed, which unlike `break` leads to its `else`.
NONE, CONTINUE, ENDED, BREAK, RETURN = range(5)
