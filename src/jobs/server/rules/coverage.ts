export const TOOLS_CASE = 'golden-call-tools';
/** What that case observes: the names of the tools that it leaves out, by reason. */
export const NOT_CALLED = 'notCalled';
