// B' d for each of LINES lines of TILE + 2 values. OUT_BITS must hold the results.
module wf_winograd_input #(
    parameter int TILE = 2,
    parameter int LINES = 1,
    parameter int IN_BITS = 8,
    parameter int OUT_BITS = 9,
    localparam int SIZE = TILE + 2
) (
    input  logic                           clk,
    input  logic                           rst_n,
    input  logic                           en,
    input  logic [ LINES*SIZE*IN_BITS-1:0] in_data,
    input  logic                           in_valid,
    output logic [LINES*SIZE*OUT_BITS-1:0] out_data,
    output logic                           out_valid
);
  wf_valid_delay #(.STAGES(TILE / 2)) delay (.clk, .rst_n, .en, .in_valid, .out_valid);

  for (genvar line = 0; line < LINES; line++) begin : g_line
    logic signed [IN_BITS-1:0] d0, d1, d2, d3;
    logic signed [OUT_BITS-1:0] v0, v1, v2, v3;

    if (TILE == 2) begin : g_f2
      assign {d3, d2, d1, d0} = in_data[line*SIZE*IN_BITS+:SIZE*IN_BITS];
      assign out_data[line*SIZE*OUT_BITS+:SIZE*OUT_BITS] = {v3, v2, v1, v0};
      always_ff @(posedge clk) begin
        if (en) begin
          v0 <= OUT_BITS'(d0) - OUT_BITS'(d2);
          v1 <= OUT_BITS'(d1) + OUT_BITS'(d2);
          v2 <= OUT_BITS'(d2) - OUT_BITS'(d1);
          v3 <= OUT_BITS'(d1) - OUT_BITS'(d3);
        end
      end
    end else begin : g_f4
      localparam int NEAR = IN_BITS + 1;
      logic signed [IN_BITS-1:0] d4, d5;
      logic signed [OUT_BITS-1:0] v4, v5, even, odd;
      logic signed [NEAR-1:0] d0_d2, d3_d1, d4_d2, d5_d3;

      assign {d5, d4, d3, d2, d1, d0} = in_data[line*SIZE*IN_BITS+:SIZE*IN_BITS];
      assign out_data[line*SIZE*OUT_BITS+:SIZE*OUT_BITS] = {v5, v4, v3, v2, v1, v0};
      always_ff @(posedge clk) begin
        if (en) begin
          even  <= OUT_BITS'(d4) - (OUT_BITS'(d2) <<< 2);
          odd   <= OUT_BITS'(d3) - (OUT_BITS'(d1) <<< 2);
          d0_d2 <= NEAR'(d0) - NEAR'(d2);
          d3_d1 <= NEAR'(d3) - NEAR'(d1);
          d4_d2 <= NEAR'(d4) - NEAR'(d2);
          d5_d3 <= NEAR'(d5) - NEAR'(d3);

          v0    <= OUT_BITS'(d4_d2) + (OUT_BITS'(d0_d2) <<< 2);  //  4  0 -5  0  1  0
          v1    <= even + odd;  //                                   0 -4 -4  1  1  0
          v2    <= even - odd;  //                                   0  4 -4 -1  1  0
          v3    <= OUT_BITS'(d4_d2) + (OUT_BITS'(d3_d1) <<< 1);  //  0 -2 -1  2  1  0
          v4    <= OUT_BITS'(d4_d2) - (OUT_BITS'(d3_d1) <<< 1);  //  0  2 -1 -2  1  0
          v5    <= OUT_BITS'(d5_d3) - (OUT_BITS'(d3_d1) <<< 2);  //  0  4  0 -5  0  1
        end
      end
    end
  end

`ifndef SYNTHESIS
  initial begin
    tile_is_2_or_4: assert (TILE == 2 || TILE == 4)
      else $fatal(1, "TILE must be 2 or 4.");
    results_have_room: assert (OUT_BITS >= IN_BITS + (TILE == 2 ? 1 : 3))
      else $fatal(1, "OUT_BITS must exceed IN_BITS by at least 1 for TILE 2, and 3 for TILE 4.");
  end
`endif
endmodule
