// A' m for each of LINES lines of TILE + 2 values, modulo 2**BITS.
// F(4x4)'s columns carry the factors 6, 4, 4, 1, 1 and 24 that the weights left out.
module wf_winograd_output #(
    parameter int TILE = 2,
    parameter int LINES = 1,
    parameter int BITS = 20,
    localparam int SIZE = TILE + 2
) (
    input  logic                       clk,
    input  logic                       rst_n,
    input  logic                       en,
    input  logic [LINES*SIZE*BITS-1:0] in_data,
    input  logic                       in_valid,
    output logic [LINES*TILE*BITS-1:0] out_data,
    output logic                       out_valid
);
  wf_valid_delay #(.STAGES(TILE == 2 ? 2 : 3)) delay (.clk, .rst_n, .en, .in_valid, .out_valid);

  // One two-input adder a stage: a carry chain each, where three inputs would also cost full adders.
  for (genvar line = 0; line < LINES; line++) begin : g_line
    logic [BITS-1:0] m0, m1, m2, m3, y0, y1, sum12, difference12;

    if (TILE == 2) begin : g_f2
      logic [BITS-1:0] first, last;
      assign {m3, m2, m1, m0} = in_data[line*SIZE*BITS+:SIZE*BITS];
      assign out_data[line*TILE*BITS+:TILE*BITS] = {y1, y0};
      always_ff @(posedge clk) begin
        if (en) begin
          {first, last} <= {m0, m3};
          sum12 <= m1 + m2;
          difference12 <= m1 - m2;
          y0 <= sum12 + first;  //        1  1  1  0
          y1 <= difference12 - last;  //  0  1 -1 -1
        end
      end
    end else begin : g_f4
      logic [BITS-1:0] m4, m5, y2, y3, sum34, difference34, first, last;
      logic [BITS-1:0] even, odd, middle1, middle2, first_2, last_2;
      assign {m5, m4, m3, m2, m1, m0} = in_data[line*SIZE*BITS+:SIZE*BITS];
      assign out_data[line*TILE*BITS+:TILE*BITS] = {y3, y2, y1, y0};
      always_ff @(posedge clk) begin
        if (en) begin
          sum12 <= (m1 + m2) << 2;
          difference12 <= (m1 - m2) << 2;
          sum34 <= m3 + m4;
          difference34 <= (m3 - m4) << 1;
          first <= (m0 + (m0 << 1)) << 1;
          last <= (m5 + (m5 << 1)) << 3;

          even <= sum12 + sum34;
          middle1 <= difference12 + difference34;
          middle2 <= sum12 + (sum34 << 2);
          odd <= difference12 + (difference34 << 2);
          {first_2, last_2} <= {first, last};

          y0 <= even + first_2;  //  6  4  4  1  1  0
          y1 <= middle1;  //         0  4 -4  2 -2  0
          y2 <= middle2;  //         0  4  4  4  4  0
          y3 <= odd + last_2;  //    0  4 -4  8 -8 24
        end
      end
    end
  end

`ifndef SYNTHESIS
  initial begin
    tile_is_2_or_4: assert (TILE == 2 || TILE == 4)
      else $fatal(1, "TILE must be 2 or 4.");
  end
`endif
endmodule
