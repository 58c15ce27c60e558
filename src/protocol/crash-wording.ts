// What runtimes and SDKs say when a handler fails in a way that its author did not foresee.

export interface Wording {
  /** Where the words come from. */
  source: string;
  /**
   * A match holds nothing that varies between two failures of one bug, apart from digits. Words that an author might
   * pass on in a refusal start with `^`, so that they count only with none of the author's before them.
   */
  patterns: RegExp[];
  /** The SDK checked the handler's result and found it wrong. */
  output?: true;
  /** The SDK hides the exception, so a failure of the handler's upstream reads the same. */
  opaque?: true;
  /** They count only after a Python SDK's wrapper. */
  python?: true;
  /** They are a fair refusal by a tool whose descriptor matches, since it takes such input. */
  unlessAbout?: RegExp;
}

/** What the Python SDK 1 (`fastmcp/tools/base.py` and its siblings) and FastMCP (`server/server.py`) put before an exception's text. */
export const PYTHON_WRAPPER =
  /^(?:Error (?:executing tool|calling tool|rendering prompt|reading resource|creating resource from template)(?: \S+)?: )+/;
/** What the TypeScript SDK 1 (`McpError`), the C# SDK (`McpServerImpl.cs`) and `String(error)` put there. */
export const OTHER_WRAPPERS =
  /^(?:MCP error -?\d+: |An error occurred invoking '[^']*': |[\w.]*(?:Error|Exception): )+/;

export const WORDINGS: Wording[] = [
  {
    source: 'TypeScript SDK 1 and 2, server/mcp.ts and server/index.ts; Python SDK 1, server/lowlevel/server.py',
    output: true,
    patterns: [/Output validation error/, /Invalid tools\/call result/],
  },
  {
    source: 'Python SDK 2, server/runner.py; pydantic, on the model that a Python SDK makes of a return type',
    output: true,
    patterns: [/Handler returned an invalid result/, /validation errors? for \w+Output\b/],
  },
  {
    source: 'Go SDK, mcp/server.go',
    output: true,
    patterns: [/validating tool output(?=:)/, /\bmarshaling output(?=:)/],
  },
  {
    source: 'Java SDK, McpAsyncServer.java',
    output: true,
    patterns: [/(?<=^Tool \(\S+\) )output validation failed/, /Response missing structured content which is expected/],
  },
  {
    source: 'Rust SDK, handler/server/wrapper/json.rs',
    output: true,
    patterns: [/Failed to serialize structured content/],
  },
  {
    source: 'Python SDK 2, server/mcpserver/exceptions.py and server/runner.py; FastMCP with mask_error_details',
    opaque: true,
    patterns: [
      /^Error (?:executing|calling) tool(?= \S*[^\s:]$)/,
      /^Error (?:rendering prompt|reading resource|creating resource from template)(?= \S*[^\s:]$)/,
    ],
  },
  {
    source: 'C# SDK, McpServerImpl.cs and McpSessionHandler.cs',
    opaque: true,
    patterns: [/^An error occurred invoking(?= '[^']*'\.$)/],
  },
  {
    source: 'V8, src/common/message-template.h; Node.js, lib/internal/errors.js',
    patterns: [
      /Cannot (?:read|set) propert(?:y '[^']*'|ies) of (?:undefined|null)(?: \(\w+ '[^']*'\))?/,
      /Cannot destructure property '[^']*' of/,
      /Cannot convert (?:undefined or null to object|object to primitive value|argument to a ByteString)/,
      /Cannot (?:access '\w+' before initialization|use 'in' operator|mix BigInt and other types)/,
      /Cannot (?:assign to read only property|create property(?= '.*' on )|add property(?= .*, object is not extensible))/,
      /(?<=^|: )(?:[\w$.?[\](){}]|(?<=intermediate) )+ is not (?:a function(?= or its|$)|a constructor$|(?:async )?iterable)/,
      /Assignment to constant variable|Maximum call stack size exceeded|Reduce of empty array with no initial value/,
      /Do not know how to serialize a BigInt|Converting circular structure to JSON/,
      /Invalid (?:array length|typed array length|string length$|count value(?=: )|code point(?= -?\d))/,
      /to(?:Fixed|Precision|Exponential|String)\(\) (?:digits |radix )?argument must be between/,
      /The (?:"\w+"|first) argument must be (?:of type|an instance of)|The value of "\w+" is out of range/,
      /Attempt to access memory outside buffer bounds|m\w+Digits value is out of range/,
      /Iterator value(?= .* is not an entry object)|called with a non-global RegExp argument|^Invalid index(?= : )/,
    ],
  },
  {
    source: 'V8, src/common/message-template.h, for Intl; Node.js, lib/buffer.js, for atob and btoa',
    patterns: [
      /^Invalid time zone specified(?=: )|^Invalid currency code(?= : )|^Incorrect locale information provided$/,
      /^Currency code is required with currency style|^Value need to be finite number for Intl/,
      /^Invalid character$|^The string to be decoded is not correctly encoded/,
    ],
  },
  {
    source: 'JavaScriptCore, which Bun uses: runtime/ExceptionHelpers.cpp',
    patterns: [/(?:undefined|null) is not an object \(evaluating '[^']*'\)/],
  },
  {
    source: 'V8, src/common/message-template.h',
    patterns: [
      /^Invalid time value$/,
      /^URI malformed$/,
      /(?<=^The number \S+ )cannot be converted to a BigInt/,
      /(?<=^Cannot convert .* )to a BigInt$/,
    ],
  },
  {
    source: 'V8; CPython, Python/ceval.c',
    unlessAbout: /expression|formula|evaluat|script|\bcode\b|variable/i,
    patterns: [/^[\w$]+ is not defined$/, /^name '\w+' is not defined/],
  },
  {
    source: 'V8, src/regexp/regexp-error.h; CPython, Lib/re/_parser.py',
    unlessAbout: /reg(?:ular )?ex|\bpatterns?\b[^"]|"pattern":\{/i,
    patterns: [
      /^Invalid regular expression(?=: \/)/,
      /(?<=^(?:missing \), unterminated subpattern|nothing to repeat|multiple repeat|unterminated character set|unbalanced parenthesis|bad escape .*) )at position \d/,
    ],
  },
  {
    source: 'V8, src/json/json-parser.cc; CPython, Lib/json/decoder.py',
    unlessAbout: /\bJSON\b(?!-schema)/i,
    patterns: [
      /(?<=^Unexpected (?:token|end|non-whitespace).* )JSON\b/,
      /(?<=^(?:Expected|Unterminated|No number) .* in )JSON(?= at position)/,
      /(?<=^(?:Expecting .*|Extra data): )line \d+ column/,
    ],
  },
  {
    source: 'SQLite, src/parse.y and src/tokenize.c',
    unlessAbout: /sql/i,
    patterns: [/(?<=^near ".*": )syntax error$/, /^unrecognized token(?=: ")/],
  },
  {
    source: 'CPython, Objects/ and Python/',
    patterns: [
      /'\w+' object (?:has no attribute '\w+'|is not (?:subscriptable|iterable|callable))/,
      /'\w+' object (?:cannot be interpreted as an integer|does not support item)/,
      /object of type '\w+' has no len\(\)|argument of type '\w+' is not (?:iterable|a container)/,
      /unsupported operand type\(s\) for \S+|can only concatenate \w+ \(not|can't multiply sequence by non-int/,
      /'[<>]=?' not supported between instances of|unsupported format string passed to|unhashable type: /,
      /\b(?:list|tuple|string) (?:assignment )?index out of range|\b(?:list|tuple|string) indices must be integers/,
      /pop from (?:an )?empty \w+|list\.(?:remove|index)\(x\): x not in list|\w+ changed size during iteration/,
      /m(?:ax|in)\(\) (?:arg is an empty sequence|iterable argument is empty)|range\(\) arg 3 must not be zero/,
      /(?:not enough|too many) values to unpack|cannot unpack non-iterable|sequence item \d+: expected str instance/,
      /(?:int|float)\(\) argument must be a string|\(\) argument 1 must be str, not|expected string or bytes-like object/,
      /Object of type \w+ is not JSON serializable|Unable to serialize unknown type|Out of range float values are not JSON/,
      /(?:cannot access local variable|local variable) '\w+' (?:where|referenced)|maximum recursion depth exceeded/,
      /\(\) (?:missing \d+ required \S+ argument|got an unexpected keyword argument|takes \d+ positional argument)/,
      /can't (?:subtract|compare) offset-naive and offset-aware datetimes/,
      /Python int too large to convert|cannot fit 'int' into an index-sized integer|cannot convert float (?:NaN|infinity)/,
      /'(?:ascii|charmap|latin-1)' codec can't (?:en|de)code/,
    ],
  },
  {
    source: 'CPython, Objects/, Modules/ and Lib/',
    patterns: [
      /^invalid literal for int\(\)|^could not convert string to float|^Invalid isoformat string/,
      /(?<=^time data .* )does not match format|^day is out of range for month$|^date value out of range$/,
      /(?<=^year -?\d+ )is out of range$|^month must be in 1\.\.12|^math (?:domain|range) error$/,
      /^(?:float division|integer division or modulo|integer modulo) by zero$|^\(34, 'Numerical result/,
      /^\w+ requires at least (?:one|two) data points?$|^no median for empty data$|^Sample larger than population/,
      /^\[<class 'decimal\.\w+'>\]$|^substring not found$/,
    ],
  },
  {
    source: 'CPython: a KeyError is only its key, and these two are too plain to tell without the wrapper',
    python: true,
    patterns: [/^'(?=[^']*'$)|^(?=-?\d+$|None$)/, /^division by zero$/, /(?<=^(?:'.*'|\d+) )is not in list$/],
  },
  {
    source: 'Go, src/runtime/error.go and panic.go; mcp-go, server/server.go',
    patterns: [
      /runtime error: (?:invalid memory address|index out of range|slice bounds out of range|integer divide by zero|makeslice)/,
      /assignment to entry in nil map|interface conversion: .* is \S+, not|json: unsupported (?:value|type)/,
      /panic recovered in \S+ (?:tool|resource) handler/,
    ],
  },
  {
    source: 'OpenJDK, hotspot/share/interpreter/bytecodeUtils.cpp, java.lang and java.util',
    patterns: [
      /Cannot (?:invoke "[^"]+"|(?:read|assign) field "\w+"|read the array length|(?:load from|store to) \S+ array)(?= because)/,
      /Index -?\d+ out of bounds for length|String index out of range|begin -?\d+, end -?\d+, length \d/,
      /class \S+ cannot be cast to class/,
      /java\.\w+\.(?:NullPointer|\w*IndexOutOfBounds|ClassCast|Arithmetic|ConcurrentModification|NoSuchElement)Exception/,
    ],
  },
  {
    source: 'OpenJDK, java.lang and java.util',
    patterns: [/^\/ by zero$|^No value present$|^For input string(?=: ")|^No enum constant(?= )/],
  },
  {
    source: '.NET, Strings.resx of System.Private.CoreLib and System.Linq',
    patterns: [
      /Object reference not set to an instance of an object|Nullable object must have a value/,
      /Index was (?:outside the bounds of the array|out of range\. Must be)|was not present in the dictionary/,
      /Specified cast is not valid|Unable to cast object of type|Attempted to divide by zero/,
      /Arithmetic operation resulted in an overflow|Sequence contains no (?:matching )?element|Collection was modified;/,
    ],
  },
  {
    source: 'Rust, library/core/src; Tokio, runtime/task/error.rs',
    patterns: [
      /called `(?:Option|Result)::unwrap\(\)` on an? `(?:None|Err)` value|index out of bounds: the len is/,
      /attempt to (?:divide by zero|\w+ with overflow)|is not a char boundary|(?:thread '.*|task \d+) panicked/,
    ],
  },
];

/**
 * What the Python SDK 2 (`server/runner.py`) and the C# SDK (`McpSessionHandler.cs`) answer for any exception outside
 * a tool. A front or an author may say the same of anything, so for a tool these words tell nothing.
 */
export const UNEXPLAINED = /^(?:Internal server error|An error occurred\.)$/;
