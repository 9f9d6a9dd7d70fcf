// Field i of the output is field (i + amount) % WAYS of the input, for amount < WAYS.
module wf_rotate #(
    parameter int WIDTH = 8,
    parameter int WAYS = 3,
    localparam int LEVELS = $clog2(WAYS),
    localparam int AMOUNT_BITS = WAYS > 1 ? LEVELS : 1
) (
    input  logic [ WAYS*WIDTH-1:0] in_data,
    input  logic [AMOUNT_BITS-1:0] amount,
    output logic [ WAYS*WIDTH-1:0] out_data
);
  wire unused = &amount;

  for (genvar level = 0; level <= LEVELS; level++) begin : g_level
    logic [WAYS*WIDTH-1:0] value;
    if (level == 0) begin : g_first
      assign value = in_data;
    end else begin : g_turn
      localparam int SHIFT = WIDTH << (level - 1);
      wire [WAYS*WIDTH-1:0] given = g_level[level-1].value;
      assign value = amount[level-1] ? {given[SHIFT-1:0], given[WAYS*WIDTH-1:SHIFT]} : given;
    end
  end

  assign out_data = g_level[LEVELS].value;

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && WAYS >= 1)
      else $fatal(1, "WIDTH and WAYS must be at least 1.");
  end
`endif
endmodule
