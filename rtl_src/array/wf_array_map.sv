// The map RAM. It is written a word at a time, and read at any value's address: each lane is a RAM
// of its own. Values outside the map come out as `pad`. A read takes 4 cycles.
module wf_array_map #(
    parameter int LANES = 4,
    parameter int FIELD = 8,
    parameter int WORDS = 64,
    localparam int BITS = wf_array_pkg::PASS_BITS,
    localparam int WORD_BITS = $clog2(WORDS),
    localparam int LANE_BITS = $clog2(LANES)
) (
    input  logic                   clk,
    input  logic                   write,
    input  logic [  WORD_BITS-1:0] write_address,
    input  logic [LANES*FIELD-1:0] write_data,
    input  logic [       BITS-1:0] address,
    input  logic [       BITS-1:0] x,
    input  logic [       BITS-1:0] width,
    input  logic                   row_inside,
    input  logic [      FIELD-1:0] pad,
    output logic [LANES*FIELD-1:0] values
);
  logic [WORD_BITS-1:0] word, next_word;
  logic [LANE_BITS-1:0] offset, turn;
  logic [BITS:0] ahead, left;  // lanes before the map's first column, and before its end
  logic [LANE_BITS:0] first_lane, lane_limit;
  logic [LANES-1:0] wanted;
  logic [LANES*FIELD-1:0] stored, held, turned;
  logic [FIELD-1:0] late_pad;
  logic has_row;

  function automatic logic [LANE_BITS:0] within_word(input logic [BITS:0] lanes);
    within_word = lanes[BITS] ? '0 : lanes[BITS-1:LANE_BITS] != '0 ? (LANE_BITS + 1)'(LANES) :
        {1'b0, lanes[LANE_BITS-1:0]};
  endfunction

  always_ff @(posedge clk) begin
    {word, offset} <= address[WORD_BITS+LANE_BITS-1:0];
    next_word      <= address[LANE_BITS+:WORD_BITS] + 1'b1;
    ahead          <= -{x[BITS-1], x};
    left           <= {1'b0, width} - {x[BITS-1], x};
    has_row        <= row_inside;
    first_lane     <= within_word(ahead);
    lane_limit     <= has_row ? within_word(left) : '0;
    held           <= stored;
  end

  wf_array_delay #(.WIDTH(LANE_BITS), .STAGES(2)) turns (.clk, .in_data(offset), .out_data(turn));
  wf_array_delay #(.WIDTH(FIELD), .STAGES(3)) pads (.clk, .in_data(pad), .out_data(late_pad));
  wf_rotate #(.WIDTH(FIELD), .WAYS(LANES)) rotate (.in_data(held), .amount(turn), .out_data(turned));

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    localparam logic [LANE_BITS:0] LANE = lane;
    wf_ram #(.WIDTH(FIELD), .DEPTH(WORDS)) ram (
        .clk, .write, .write_address, .write_data(write_data[lane*FIELD+:FIELD]), .read(1'b1),
        .read_address({1'b0, offset} > LANE ? next_word : word),
        .read_data(stored[lane*FIELD+:FIELD])
    );
    always_ff @(posedge clk) begin
      wanted[lane] <= first_lane <= LANE && LANE < lane_limit;
      values[lane*FIELD+:FIELD] <= wanted[lane] ? turned[lane*FIELD+:FIELD] : late_pad;
    end
  end

  wire unused = &address;
`ifndef SYNTHESIS
  initial begin
    addresses_reach_every_value: assert (WORDS == 1 << WORD_BITS && WORD_BITS + LANE_BITS < BITS)
      else $fatal(1, "WORDS must be a power of two, and hold at most 2**20 values.");
  end
`endif
endmodule
