// Walks one axis of a line buffer, and gives the walker's place as a bank and a word offset.
//
// Cell i lies in bank i % BANKS, in slot (i / BANKS) % SLOTS; a slot is SLOT_WORDS words long.
// A window has TAP_GROUPS groups of taps, TAP_STEP cells apart; windows are STRIDE cells apart, the
// first PAD cells before the map. A window may be several PIECES like that, PIECE_STEP cells apart.
// The outputs are registers: they describe the place at which the walker stood in the last cycle
// with `en`.
module wf_window_axis #(
    parameter int SIZE = 4,
    parameter int PAD = 0,
    parameter int TAP_GROUPS = 1,
    parameter int TAP_STEP = 1,
    parameter int PIECES = 1,
    parameter int PIECE_STEP = 1,
    parameter int POSITIONS = 4,
    parameter int STRIDE = 1,
    parameter int SPAN = 1,  // cells read at once
    parameter int BANKS = 1,
    parameter int SLOTS = 4,
    parameter int SLOT_WORDS = 1,
    parameter int RING = 0,  // 1: the next map follows this one; 0: it takes its place
    parameter int ADDRESS_BITS = 2,
    localparam int BANK_BITS = BANKS > 1 ? $clog2(BANKS) : 1
) (
    input  logic                    clk,
    input  logic                    rst_n,
    input  logic                    en,
    input  logic                    next_taps,      // the four are exclusive, and all need `en`
    input  logic                    next_piece,
    input  logic                    first_taps,
    input  logic                    next_position,
    input  logic                    last_position,  // with next_position: start again
    output logic [   BANK_BITS-1:0] bank,
    output logic [ADDRESS_BITS-1:0] offset,
    output logic [        SPAN-1:0] on_map
);
  localparam int CELLS = BANKS * SLOTS, WORDS = SLOTS * SLOT_WORDS;
  localparam int IN_PIECE = (TAP_GROUPS - 1) * TAP_STEP, BACK = IN_PIECE + (PIECES - 1) * PIECE_STEP;
  localparam int SWEEP = (POSITIONS - 1) * STRIDE;
  localparam int START = (CELLS - PAD % CELLS) % CELLS;

  function automatic int distance(input int move);
    distance = move == 0 ? TAP_STEP : move == 1 ? -BACK : move == 2 ? STRIDE - BACK
        : move == 3 ? -SWEEP - BACK : PIECE_STEP - IN_PIECE;
  endfunction

  // A move's distance round the ring, never negative.
  function automatic int forward(input int move);
    forward = ((distance(move) + (move == 3 ? RING * SIZE : 0)) % CELLS + CELLS) % CELLS;
  endfunction

  wire [4:0] moves = {
    next_piece && PIECES > 1,
    next_position && (last_position || POSITIONS == 1),
    next_position && !last_position && POSITIONS > 1,
    first_taps && BACK > 0,
    next_taps && TAP_GROUPS > 1
  };

  // The bank moves a cycle ahead of the offset, so that neither waits for the other's carry.
  logic [BANK_BITS-1:0] current, following;
  logic [ADDRESS_BITS-1:0] words, gain;
  logic [ADDRESS_BITS:0] words_around, gain_around;  // less the ring's length

  always_comb begin
    following    = current;
    words        = '0;
    words_around = (ADDRESS_BITS + 1)'(-WORDS);
    for (int move = 0; move < 5; move++) begin
      for (int from = 0; from < BANKS; from++) begin
        if (moves[move] && (BANKS == 1 || current == BANK_BITS'(from))) begin
          following    = BANK_BITS'((from + forward(move)) % BANKS);
          words        = ADDRESS_BITS'((from + forward(move)) / BANKS % SLOTS * SLOT_WORDS);
          words_around = (ADDRESS_BITS + 1)'((from + forward(move)) / BANKS % SLOTS * SLOT_WORDS - WORDS);
        end
      end
    end
  end

  wire [ADDRESS_BITS:0] around = {1'b0, offset} + gain_around;

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      current     <= BANK_BITS'(START % BANKS);
      offset      <= ADDRESS_BITS'(START / BANKS * SLOT_WORDS);
      gain        <= '0;
      gain_around <= (ADDRESS_BITS + 1)'(-WORDS);
    end else if (en) begin
      current     <= following;
      offset      <= around[ADDRESS_BITS] ? offset + gain : around[ADDRESS_BITS-1:0];
      gain        <= words;
      gain_around <= words_around;
    end
    if (en) bank <= current;
  end

  localparam int REACH = SWEEP + BACK + SPAN;  // counted from the first padded cell
  if (PAD == 0 && REACH <= SIZE) begin : g_always_on_map
    assign on_map = '1;
  end else begin : g_edges
    localparam int PLACE_BITS = $clog2(REACH + 1);
    localparam int AFTER = PAD + SIZE;
    logic [PLACE_BITS-1:0] place, change;

    always_comb begin
      change = '0;
      for (int move = 0; move < 5; move++) if (moves[move]) change = PLACE_BITS'(distance(move));
    end

    always_ff @(posedge clk) begin
      if (!rst_n) place <= '0;
      else if (en) place <= place + change;
    end

    for (genvar tap = 0; tap < SPAN; tap++) begin : g_tap
      logic early, late;
      if (tap < PAD && PAD - tap < REACH) begin : g_early
        assign early = place < PLACE_BITS'(PAD - tap);
      end else begin : g_settled_early
        assign early = tap < PAD;
      end
      if (tap < AFTER && AFTER - tap <= REACH - SPAN) begin : g_late
        assign late = place >= PLACE_BITS'(AFTER - tap);
      end else begin : g_settled_late
        assign late = tap >= AFTER;
      end
      always_ff @(posedge clk) if (en) on_map[tap] <= !early && !late;
    end
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (TAP_GROUPS >= 1 && POSITIONS >= 1 && STRIDE >= 1)
      else $fatal(1, "TAP_GROUPS, POSITIONS and STRIDE must be at least 1.");
    offset_reaches_every_word: assert (ADDRESS_BITS >= $clog2(WORDS))
      else $fatal(1, "ADDRESS_BITS must be enough for SLOTS * SLOT_WORDS words.");
  end

  always @(posedge clk) if (rst_n) begin
    one_move_at_a_time:
    assert ($onehot0({next_taps, next_piece, first_taps, next_position}))
      else $error("At most one of next_taps, next_piece, first_taps and next_position may be high.");
  end
`endif
endmodule
