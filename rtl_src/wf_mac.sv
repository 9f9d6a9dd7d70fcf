// The multiplier array: GROUPS x FILTERS dot products of TERMS terms, each summed over STEPS beats.
// Every beat takes the next word of the weight ROM, [WEIGHT_GROUPS][FILTERS][TERMS]; groups that
// are WEIGHT_GROUPS apart share their weights. Sums are taken modulo 2**SUM_BITS.
module wf_mac #(
    parameter int INPUT_BITS = 8,
    parameter int WEIGHT_BITS = 8,
    parameter int SUM_BITS = 18,
    parameter int GROUPS = 1,
    parameter int WEIGHT_GROUPS = 1,
    parameter int FILTERS = 1,
    parameter int TERMS = 1,
    parameter int STEPS = 2,
    parameter int WORDS = 2,
    parameter FILE = ""
) (
    input  logic                               clk,
    input  logic                               rst_n,
    input  logic                               en,
    input  logic [GROUPS*TERMS*INPUT_BITS-1:0] in_data,   // [group][term]
    input  logic                               in_valid,
    output logic [GROUPS*FILTERS*SUM_BITS-1:0] out_data,  // [group][filter]
    output logic                               out_valid
);
  localparam int WORD_BITS = WEIGHT_GROUPS * FILTERS * TERMS * WEIGHT_BITS;
  localparam int FULL_BITS = INPUT_BITS + WEIGHT_BITS;
  localparam int PRODUCT_BITS = FULL_BITS < SUM_BITS ? FULL_BITS : SUM_BITS;

  logic [WORD_BITS-1:0] weights;
  logic [GROUPS*FILTERS*TERMS*PRODUCT_BITS-1:0] products;
  logic products_valid;

  wf_rom_sequence #(.WIDTH(WORD_BITS), .DEPTH(WORDS), .FILE(FILE)) rom (
      .clk, .rst_n, .advance(en && in_valid), .data(weights)
  );

  for (genvar lane = 0; lane < GROUPS * FILTERS; lane++) begin : g_lane
    for (genvar term = 0; term < TERMS; term++) begin : g_term
      localparam int INPUT = lane / FILTERS * TERMS + term;
      localparam int WEIGHT = lane % (WEIGHT_GROUPS * FILTERS) * TERMS + term;
      wire signed [INPUT_BITS-1:0] value = in_data[INPUT*INPUT_BITS+:INPUT_BITS];
      wire signed [WEIGHT_BITS-1:0] weight = weights[WEIGHT*WEIGHT_BITS+:WEIGHT_BITS];
      // Left to itself, Vivado may build a narrow product from LUTs.
      (* use_dsp = "yes" *) logic signed [PRODUCT_BITS-1:0] product;
      always_ff @(posedge clk) if (en) product <= value * weight;
      assign products[(lane*TERMS+term)*PRODUCT_BITS+:PRODUCT_BITS] = product;
    end
  end

  wf_valid_delay delay (.clk, .rst_n, .en, .in_valid, .out_valid(products_valid));
  wf_reduce #(
      .IN_BITS(PRODUCT_BITS), .OUT_BITS(SUM_BITS), .LANES(GROUPS * FILTERS), .TERMS(TERMS),
      .STEPS(STEPS)
  ) sums (.clk, .rst_n, .en, .in_data(products), .in_valid(products_valid), .out_data, .out_valid);

`ifndef SYNTHESIS
  initial begin
    weight_groups_divide_groups: assert (GROUPS % WEIGHT_GROUPS == 0)
      else $fatal(1, "WEIGHT_GROUPS must divide GROUPS.");
    steps_divide_words: assert (WORDS % STEPS == 0)
      else $fatal(1, "STEPS must divide WORDS.");
  end
`endif
endmodule
