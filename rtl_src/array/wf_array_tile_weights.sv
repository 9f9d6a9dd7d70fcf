// One lane of the weight transform of F(2x4, 3x3), scaled to whole numbers:
//   down the kernel    2 g0,  g0 + g1 + g2,  g0 - g1 + g2,  2 g2
//   along a row        3 r0,  r0 - r1 + r2,  r0 + r1 + r2,  r0 - 2 r1 + 4 r2,  r0 + 2 r1 + 4 r2,  3 r2
// `element` is 2 cycles behind its row and column.
module wf_array_tile_weights (
    input  logic        clk,
    input  logic [ 7:0] tap,
    input  logic        take,
    input  logic        gathered,     // with the ninth tap
    input  logic [ 1:0] tile_row,
    input  logic [ 2:0] tile_column,
    output logic [12:0] element
);
  logic [63:0] earlier;
  logic [71:0] kernel;
  logic [ 2:0] column;
  logic [12:0] outer, middle;
  logic negative;

  always_ff @(posedge clk) begin
    if (take) earlier <= {tap, earlier[63:8]};
    if (gathered) kernel <= {tap, earlier};
    column <= tile_column;
  end

  for (genvar i = 0; i < 3; i++) begin : g_column
    wire signed [7:0] g0 = kernel[8*i+:8], g1 = kernel[8*i+24+:8], g2 = kernel[8*i+48+:8];
    wire signed [7:0] a = tile_row == 3 ? g2 : g0, b = tile_row == 0 ? g0 : g2;
    wire signed [8:0] sides = 9'(a) + 9'(b);
    wire [9:0] centre = tile_row == 1 ? 10'(g1) : tile_row == 2 ? ~(10'(g1)) : 10'd0;
    logic signed [9:0] r;
    always_ff @(posedge clk) r <= 10'(sides) + centre + 10'(tile_row == 2);
  end

  wire signed [9:0] r0 = g_column[0].r, r1 = g_column[1].r, r2 = g_column[2].r;
  wire signed [9:0] left = column == 5 ? r2 : r0;
  wire [12:0] right = column == 0 ? 13'(r0) << 1 : column <= 2 ? 13'(r2) :
      column <= 4 ? 13'(r2) << 2 : 13'(r2) << 1;
  wire subtracts = column == 1 || column == 3;
  wire [12:0] centre = column == 0 || column == 5 ? 13'd0 : column <= 2 ? 13'(r1) : 13'(r1) << 1;

  always_ff @(posedge clk) begin
    outer    <= 13'(left) + right;
    middle   <= centre ^ {13{subtracts}};
    negative <= subtracts;
  end
  assign element = outer + middle + 13'(negative);

`ifndef SYNTHESIS
  always @(posedge clk) if (gathered) begin
    ninth_tap_is_taken: assert (take) else $error("A kernel is whole only with its ninth tap.");
  end
`endif
endmodule
