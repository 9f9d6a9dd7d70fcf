// Two banks of sums, so that one is drained while the grid adds to the other, and the side words
// that a drain joins to them. The grid's controls come a cycle before its `products`. A drain's
// read takes 2 cycles.
module wf_array_sums #(
    parameter int LANES = 4,
    parameter int GROUPS = 1,
    parameter int FIELD = 8,
    parameter int BITS = 25,
    parameter int SUM = 36,
    parameter int ROWS = 64,
    localparam int FILTERS = LANES * GROUPS,
    localparam int ROW_BITS = $clog2(ROWS)
) (
    input  logic                    clk,
    input  logic                    add,
    input  logic                    bank,
    input  logic [    ROW_BITS-1:0] row,
    input  logic                    fresh,
    input  logic                    raises,
    input  logic [FILTERS*BITS-1:0] products,
    input  logic                    side_write,
    input  logic [             2:0] side_group,
    input  logic                    side_bank,
    input  logic [    ROW_BITS-1:0] side_row,
    input  logic [ LANES*FIELD-1:0] side_data,
    input  logic                    draining,
    input  logic [             2:0] drain_group,
    input  logic                    drain_bank,
    input  logic [    ROW_BITS-1:0] drain_row,
    output logic [   LANES*SUM-1:0] sums,
    output logic [ LANES*FIELD-1:0] sides
);
  localparam int SIDE_BITS = $clog2(2 * GROUPS * ROWS);

  logic [1:0] adding, writing, keeps;
  logic [ROW_BITS-1:0] adding_row, writing_row;
  logic [2:0] read_group;
  logic read_bank, raising;
  logic [LANES*FIELD-1:0] side_word;

  always_ff @(posedge clk) begin
    adding                  <= add ? 2'd1 << bank : '0;
    keeps                   <= fresh ? '0 : 2'd1 << bank;
    {adding_row, raising}   <= {row, raises && FIELD == 8};
    {writing, writing_row}  <= {adding, adding_row};
    {read_group, read_bank} <= {drain_group, drain_bank};
    sides                   <= side_word;
  end

  // One RAM for each bank and group, as wide as a word of sums.
  for (genvar group = 0; group < GROUPS; group++) begin : g_group
    logic [LANES*SUM-1:0] added;
    for (genvar i = 0; i < 2; i++) begin : g_bank
      logic [LANES*SUM-1:0] stored;
      wf_ram #(.WIDTH(LANES * SUM), .DEPTH(ROWS)) ram (
          .clk, .write(writing[i]), .write_address(writing_row), .write_data(added), .read(1'b1),
          .read_address(add && bank == i ? row : drain_row), .read_data(stored)
      );
    end
    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      wire signed [BITS-1:0] product = products[(group*LANES+lane)*BITS+:BITS];
      wire [SUM-1:0] so_far = keeps[0] ? g_bank[0].stored[lane*SUM+:SUM] :
          keeps[1] ? g_bank[1].stored[lane*SUM+:SUM] : '0;
      always_ff @(posedge clk) added[lane*SUM+:SUM] <= SUM'(product) + (raising ? so_far << 8 : so_far);
    end
    logic [LANES*SUM-1:0] chosen;
    wire [LANES*SUM-1:0] own = read_bank ? g_bank[1].stored : g_bank[0].stored;
    if (group == 0) begin : g_first
      assign chosen = own;
    end else begin : g_later
      assign chosen = read_group == group ? own : g_group[group-1].chosen;
    end
  end
  always_ff @(posedge clk) sums <= g_group[GROUPS-1].chosen;

  wf_ram #(.WIDTH(LANES * FIELD), .DEPTH(2 * GROUPS * ROWS)) side (
      .clk, .write(side_write), .write_address(SIDE_BITS'({side_group, side_bank, side_row})),
      .write_data(side_data), .read(1'b1),
      .read_address(SIDE_BITS'({drain_group, drain_bank, drain_row})), .read_data(side_word)
  );

  wire unused = &{draining, read_group};
`ifndef SYNTHESIS
  always @(posedge clk) if (add && draining) begin
    banks_are_not_shared: assert (bank != drain_bank)
      else $error("A pass must wait until its bank is drained.");
  end
`endif
endmodule
