// One lane of the input transform of F(2x4, 3x3). A tile's 4x6 values come row by row, without a
// gap, and its 24 elements leave 21 cycles later. Any other value just takes as long.
//   down the tile    d0 - d2,  d1 + d2,  d2 - d1,  d3 - d1
//   along a row      Lavin and Gray's, in the order and with the signs that wf_array_tile_output wants
module wf_array_tile_input (
    input  logic        clk,
    input  logic [ 7:0] value,
    // Each is that of the value which came so many cycles ago.
    input  logic [ 1:0] row_12,
    input  logic        row_ends_13,
    input  logic [ 2:0] column_19,
    input  logic        tiles_20,
    output logic [12:0] element
);
  logic signed [7:0] d1, d2, d3, d4, plain;
  wf_array_delay #(.STAGES(6)) row1 (.clk, .in_data(value), .out_data(d1));
  wf_array_delay #(.STAGES(6)) row2 (.clk, .in_data(d1), .out_data(d2));
  wf_array_delay #(.STAGES(6)) row3 (.clk, .in_data(d2), .out_data(d3));
  wf_array_delay #(.STAGES(6)) row4 (.clk, .in_data(d3), .out_data(d4));
  wf_array_delay #(.STAGES(2)) rest (.clk, .in_data(d3), .out_data(plain));

  wire signed [7:0] other = row_12 == 0 ? value : row_12 == 1 ? d1 : row_12 == 2 ? d3 : d4;
  wire subtracts = row_12 != 1;
  logic [53:0] recent;
  logic signed [8:0] t0, t1, t2, t3, t4, t5;
  always_ff @(posedge clk) begin
    recent <= {9'(d2) + (9'(other) ^ {9{subtracts}}) + 9'(subtracts), recent[53:9]};
    if (row_ends_13) {t5, t4, t3, t2, t1, t0} <= recent;
  end

  // Each element is (a - b) + (c - d).
  logic [10:0] a, b, c, d;
  always_comb begin
    case (column_19)
      3'd0: {a, b, c, d} = {t2, 2'd0, t0, 2'd0, 11'(t2), 11'(t4)};
      3'd1: {a, b, c, d} = {t1, 2'd0, 11'(t3), 11'(t4), t2, 2'd0};
      3'd2: {a, b, c, d} = {11'(t3), t1, 2'd0, 11'(t4), t2, 2'd0};
      3'd3: {a, b, c, d} = {10'(t3), 1'd0, 10'(t1), 1'd0, 11'(t2), 11'(t4)};
      3'd4: {a, b, c, d} = {10'(t1), 1'd0, 10'(t3), 1'd0, 11'(t2), 11'(t4)};
      default: {a, b, c, d} = {t3, 2'd0, t1, 2'd0, 11'(t3), 11'(t5)};
    endcase
  end

  logic signed [11:0] odd, even;
  always_ff @(posedge clk) begin
    odd     <= {a[10], a} - {b[10], b};
    even    <= {c[10], c} - {d[10], d};
    element <= tiles_20 ? 13'(odd) + 13'(even) : 13'(plain);
  end

`ifndef SYNTHESIS
  initial begin
    elements_fit: assert (10 * 256 < 1 << ($bits(element) - 1))
      else $fatal(1, "An element can be 20 times as large as a value.");
  end
`endif
endmodule
