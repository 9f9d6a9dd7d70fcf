// Takes out the factor by which a Winograd result is too large: 4 for F(2x2), 576 for F(4x4).
// The division is exact, so a ninth is a product with (1 - 2**3)(1 + 2**6)(1 + 2**12)..., the
// inverse of 9 modulo 2**BITS.
module wf_winograd_divide #(
    parameter int TILE = 4,
    parameter int LANES = 1,
    parameter int BITS = 20,
    localparam int SHIFT = TILE == 2 ? 2 : 6
) (
    input  logic                          clk,
    input  logic                          rst_n,
    input  logic                          en,
    input  logic [LANES*(BITS+SHIFT)-1:0] in_data,
    input  logic                          in_valid,
    output logic [        LANES*BITS-1:0] out_data,
    output logic                          out_valid
);
  localparam int STAGES = TILE == 2 ? 0 : $clog2((BITS + 2) / 3);

  wire unused_zeros = &in_data;
  wf_valid_delay #(.STAGES(STAGES)) delay (.clk, .rst_n, .en, .in_valid, .out_valid);

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    for (genvar stage = 0; stage <= STAGES; stage++) begin : g_stage
      logic [BITS-1:0] value;
      if (stage == 0) begin : g_shifted
        assign value = in_data[lane*(BITS+SHIFT)+SHIFT+:BITS];
      end else begin : g_factor
        localparam int POWER = 3 << (stage - 1);
        wire [BITS-1:0] given = g_stage[stage-1].value;
        wire [BITS-POWER-1:0] high = given[BITS-1:POWER], low = given[BITS-POWER-1:0];
        always_ff @(posedge clk) begin
          if (en) value <= {stage == 1 ? high - low : high + low, given[POWER-1:0]};
        end
      end
    end
    assign out_data[lane*BITS+:BITS] = g_stage[STAGES].value;
  end

`ifndef SYNTHESIS
  initial begin
    tile_is_2_or_4: assert (TILE == 2 || TILE == 4)
      else $fatal(1, "TILE must be 2 or 4.");
  end
`endif
endmodule
