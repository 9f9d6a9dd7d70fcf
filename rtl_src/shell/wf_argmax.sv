// The position of each frame's largest signed value; among equals, the first.
// A tree with a register at every node finds each beat's winner, so any lane count keeps the clock.
module wf_argmax #(
    parameter int LANES = 1,
    parameter int FIELD_BITS = 8,
    parameter int VALUES = 10  // a frame
) (
    input  logic                        clk,
    input  logic                        rst_n,
    input  logic [LANES*FIELD_BITS-1:0] in_data,
    input  logic                        in_valid,
    output logic [                31:0] position,
    output logic                        found      // for one cycle, after a frame's last beat
);
  localparam int LEVELS = $clog2(LANES);
  localparam int LEAVES = 1 << LEVELS;
  localparam int INDEX_BITS = $clog2(VALUES + LEAVES);
  localparam logic [FIELD_BITS-1:0] LOWEST = 1 << (FIELD_BITS - 1);

  // A heap: node n has the children 2n and 2n + 1. Spare leaves never win.
  logic [2*LEAVES-1:1][FIELD_BITS-1:0] value;
  logic [2*LEAVES-1:1][INDEX_BITS-1:0] lane;
  logic [LEVELS:0] valid;

  for (genvar n = 0; n < LEAVES; n++) begin : g_leaf
    always_ff @(posedge clk) begin
      value[LEAVES+n] <= n < LANES ? in_data[n%LANES*FIELD_BITS+:FIELD_BITS] : LOWEST;
      lane[LEAVES+n]  <= INDEX_BITS'(n);
    end
  end

  for (genvar n = 1; n < LEAVES; n++) begin : g_node
    wire right = $signed(value[2*n+1]) > $signed(value[2*n]);
    always_ff @(posedge clk) begin
      value[n] <= right ? value[2*n+1] : value[2*n];
      lane[n]  <= right ? lane[2*n+1] : lane[2*n];
    end
  end

  logic [FIELD_BITS-1:0] best;
  logic [INDEX_BITS-1:0] best_index, base;
  wire last = base == INDEX_BITS'(VALUES - LANES);
  assign position = 32'(best_index);

  always_ff @(posedge clk) begin
    valid <= (LEVELS + 1)'({valid, in_valid});
    found <= valid[LEVELS] && last;
    if (valid[LEVELS]) begin
      base <= last ? '0 : base + INDEX_BITS'(LANES);
      if (base == '0 || $signed(value[1]) > $signed(best)) begin
        best <= value[1];
        best_index <= base + lane[1];
      end
    end
    if (!rst_n) begin
      valid <= '0;
      found <= 1'b0;
      base  <= '0;
    end
  end

`ifndef SYNTHESIS
  initial begin
    lanes_divide_values: assert (VALUES % LANES == 0)
      else $fatal(1, "LANES must divide VALUES.");
  end
`endif
endmodule
