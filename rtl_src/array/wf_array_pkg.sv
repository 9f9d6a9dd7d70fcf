// The array's instructions, and the sizes that no setting changes.
// src/winoforge/runtime/array/instructions.py has the same fields, and says what each means.
package wf_array_pkg;
  localparam int INSTRUCTION_BITS = 512;
  localparam int COUNTER_BITS = 24;
  localparam int PASS_BITS = 21;  // of each of a walk's 17 fields
  localparam int DRAIN_BITS = 12;
  localparam int BURST = 16;
  localparam int SLOTS = 64;
  localparam int TILE_SLOTS = 24;
  localparam int QUEUE_DEPTH = 32;
  localparam int FETCH_WORDS = 256;
  localparam int PARAMETER_WORDS = 64;
  localparam int WRITE_WORDS = 64;
  localparam int VALUE = 16;  // bits of a value in a drain, whatever the fields have
  localparam int POOLED_BITS = 21;  // of the number of cells in a mean

  localparam logic [2:0] KIND_END = 0, KIND_READ = 1, KIND_PASS = 2, KIND_SETUP = 3, KIND_DRAIN = 4;
  localparam logic [1:0] SPACE_DATA = 0, SPACE_IMAGE = 1, SPACE_CHIP = 3;
  localparam logic [1:0] TO_MAP = 0, TO_WEIGHTS = 1, TO_PARAMETERS = 2, TO_DISPATCH = 3;
  localparam logic [1:0] MODE_DIAGONAL = 1, MODE_TILES = 2, MODE_SIDE = 3;
  localparam logic [1:0] JOIN_ADD = 1, JOIN_MULTIPLY = 2;
  localparam logic [1:0] REDUCE_MEAN = 1, REDUCE_RAW = 2, REDUCE_CURVE = 3;
  localparam logic [1:0] PART_LOW = 1, PART_HIGH = 2;

  typedef struct packed {
    logic [2:0]   kind;
    logic [95:0]  waits;
    logic [1:0]   target;
    logic [1:0]   space;
    logic [27:0]  address;
    logic [23:0]  words;
    logic [15:0]  to;
    logic [340:0] spare;
  } read_t;

  typedef struct packed {
    logic [2:0]   kind;
    logic [95:0]  waits;
    logic [356:0] walk;
    logic [1:0]   mode;
    logic [2:0]   last_group;
    logic         bank;
    logic         first;
    logic [15:0]  pad;
    logic [20:0]  blocks;
    logic         raises;
    logic [10:0]  spare;
  } pass_t;

  typedef struct packed {
    logic [2:0]   kind;
    logic [95:0]  waits;
    logic         parameters;
    logic [1:0]   joining;
    logic [13:0]  table_words;
    logic         use_table;
    logic [1:0]   reduce;
    logic         count_padding;
    logic [2:0]   fraction;
    logic [3:0]   gain_shift;
    logic [16:0]  gain;
    logic [15:0]  first_zero;
    logic [15:0]  side_zero;
    logic [15:0]  low;
    logic [15:0]  high;
    logic [17:0]  offset;
    logic [15:0]  join_low;
    logic [15:0]  join_high;
    logic [15:0]  pad;
    logic [24:0]  last_offset;
    logic [15:0]  last_low;
    logic [15:0]  last_high;
    logic [180:0] spare;
  } setup_t;

  typedef struct packed {
    logic [2:0]   kind;
    logic [95:0]  waits;
    logic [203:0] walk;
    logic         bank;
    logic [2:0]   group;
    logic         resume;
    logic         hold;
    logic [1:0]   space;
    logic [27:0]  address;
    logic [23:0]  column_step;
    logic [23:0]  row_step;
    logic [1:0]   part;
    logic [122:0] spare;
  } drain_t;
endpackage
