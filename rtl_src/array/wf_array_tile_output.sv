// One filter's output transform of F(2x4, 3x3). Output (i, j) leaves 14 cycles after the product
// of element (i + 2, j) came. Any other sum just takes as long.
//
// With the scaled weights, the transform gives -48 times the output. All of it wraps at BITS, which
// holds 16 times any output. So dropping four bits and multiplying by the inverse of -3 is exact.
module wf_array_tile_output #(
    parameter int BITS = 28
) (
    input  logic            clk,
    input  logic [BITS-1:0] product,
    // Each is that of the element which came so many cycles ago.
    input  logic            last_row_1,
    input  logic            odd_column_2,
    input  logic [     1:0] column_7,
    input  logic            tiles_13,
    output logic [BITS-1:0] sum
);
  localparam int KEPT = BITS - 4;

  logic [BITS-1:0] m1, m2, middle, plain, sides, z0, z1, z2, z3, z5, q0, q2, q4, near, far, scaled;
  logic [KEPT-1:0] times_5, times_85, times_21845, exact;
  wf_array_delay #(.WIDTH(BITS), .STAGES(6)) row1 (.clk, .in_data(product), .out_data(m1));
  wf_array_delay #(.WIDTH(BITS), .STAGES(5)) row2 (.clk, .in_data(middle), .out_data(m2));
  wf_array_delay #(.WIDTH(BITS), .STAGES(2)) first (.clk, .in_data(z3), .out_data(z5));
  wf_array_delay #(.WIDTH(BITS), .STAGES(2)) pairs (.clk, .in_data(q0), .out_data(q2));
  wf_array_delay #(.WIDTH(BITS), .STAGES(2)) again (.clk, .in_data(q2), .out_data(q4));

  always_ff @(posedge clk) begin
    // Down the tile: m0 + m1 + m2, and m1 - m2 + m3.
    {middle, plain} <= {m1, m2};
    sides           <= product + m2;
    z0              <= sides + (middle ^ {BITS{last_row_1}}) + BITS'(last_row_1);
    {z1, z2, z3}    <= {z0, z1, z2};
    // Along a row: the sum and the difference of elements 1 and 2, then of 3 and 4.
    q0              <= z1 + (odd_column_2 ? ~z2 : z0) + BITS'(odd_column_2);
    near            <= ((column_7[1] ? q4 : q2) << 2) +
        (column_7 == 0 ? z5 << 1 : column_7 == 3 ? z3 << 3 : '0);
    far             <= column_7 == 0 ? q0 : column_7 == 1 ? q0 << 1 : column_7 == 2 ? q2 << 2 : q2 << 3;
    scaled          <= near + far;
    times_5         <= scaled[BITS-1:4] + (scaled[BITS-1:4] << 2);
    times_85        <= times_5 + (times_5 << 4);
    times_21845     <= times_85 + (times_85 << 8);
    exact           <= times_21845 + (times_21845 << 16);
    sum             <= tiles_13 ? {{4{exact[KEPT-1]}}, exact} : plain;
  end

  wire unused = &scaled[3:0];
`ifndef SYNTHESIS
  initial begin
    inverse_is_wide_enough: assert (KEPT <= 32) else $fatal(1, "BITS must be at most 36.");
  end
`endif
endmodule
