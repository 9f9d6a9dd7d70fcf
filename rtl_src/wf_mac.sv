// The multiplier array: GROUPS x FILTERS dot products of TERMS terms, each summed over STEPS beats.
// Every beat takes the next word of the weight ROM, [WEIGHT_GROUPS][FILTERS][TERMS]; groups that
// are WEIGHT_GROUPS apart share their weights. Sums are taken modulo 2**SUM_BITS.
//
// With PAIRS, terms go two to a multiplier, as (x0 + w1) * (x1 + w0), and an odd last term has one
// to itself. A sum is then too large by every x0 * x1, the middle term, and every w0 * w1. With
// OWN_MIDDLE, each group has further multipliers for the middle term, and takes it off here.
//
// With PACKED, two of a sum's products share each multiplier; see wf_packed.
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
    parameter int PAIRS = 0,
    parameter int OWN_MIDDLE = 0,
    parameter int PACKED = 0,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter FILE = ""
) (
    input  logic                               clk,
    input  logic                               rst_n,
    input  logic [              LOAD_BITS-1:0] load,
    input  logic                               en,
    input  logic [GROUPS*TERMS*INPUT_BITS-1:0] in_data,   // [group][term]
    input  logic                               in_valid,
    output logic [GROUPS*FILTERS*SUM_BITS-1:0] out_data,  // [group][filter]
    output logic                               out_valid
);
  localparam int WORD_BITS = WEIGHT_GROUPS * FILTERS * TERMS * WEIGHT_BITS;
  localparam int FACTOR_BITS = (INPUT_BITS > WEIGHT_BITS ? INPUT_BITS : WEIGHT_BITS) + 1;
  localparam int LEFT_MOST = PAIRS != 0 ? FACTOR_BITS : INPUT_BITS;
  localparam int RIGHT_MOST = PAIRS != 0 ? FACTOR_BITS : WEIGHT_BITS;
  localparam int FULL_BITS = LEFT_MOST + RIGHT_MOST + PACKED;
  localparam int PRODUCT_BITS = FULL_BITS < SUM_BITS ? FULL_BITS : SUM_BITS;
  localparam int PRODUCTS = PAIRS != 0 ? (TERMS + 1) / 2 : TERMS;  // for one sum in one step
  localparam int RESULTS = PACKED != 0 ? (PRODUCTS + 1) / 2 : PRODUCTS;  // of their multipliers
  localparam int SUMS = FILTERS + OWN_MIDDLE;  // in a group

  logic [WORD_BITS-1:0] weights;
  logic [GROUPS*SUMS*RESULTS*PRODUCT_BITS-1:0] products;
  logic [GROUPS*SUMS*SUM_BITS-1:0] sums;
  logic products_valid, sums_valid;

  wf_rom_sequence #(.WIDTH(WORD_BITS), .DEPTH(WORDS), .FILE(FILE), .LOAD_BITS(LOAD_BITS)) rom (
      .clk, .rst_n, .load, .advance(en && in_valid), .data(weights)
  );

  for (genvar lane = 0; lane < GROUPS * SUMS; lane++) begin : g_lane
    localparam int FILTER = lane % SUMS;
    localparam int OWN = FILTER == FILTERS ? TERMS / 2 : PRODUCTS;  // an odd term has no middle
    localparam int USED = PACKED != 0 ? (OWN + 1) / 2 : OWN;
    logic [OWN*LEFT_MOST-1:0] lefts;
    logic [OWN*RIGHT_MOST-1:0] rights;
    logic [USED*PRODUCT_BITS-1:0] results;
    assign products[lane*RESULTS*PRODUCT_BITS+:RESULTS*PRODUCT_BITS] = (RESULTS * PRODUCT_BITS)'(results);

    for (genvar index = 0; index < OWN; index++) begin : g_term
      localparam int TERM = PAIRS != 0 ? 2 * index : index;
      localparam int INPUT = lane / SUMS * TERMS + TERM;
      localparam int WEIGHT = (lane / SUMS % WEIGHT_GROUPS * FILTERS + FILTER) * TERMS + TERM;
      localparam bit PAIRED = PAIRS != 0 && TERM < TERMS - 1;
      localparam int LEFT_BITS = PAIRED && FILTER < FILTERS ? FACTOR_BITS : INPUT_BITS;
      localparam int RIGHT_BITS = PAIRED ? LEFT_BITS : WEIGHT_BITS;
      wire signed [INPUT_BITS-1:0] x0 = in_data[INPUT*INPUT_BITS+:INPUT_BITS];
      logic signed [LEFT_BITS-1:0] left;
      logic signed [RIGHT_BITS-1:0] right;

      if (PAIRS == 0) begin : g_plain
        assign {left, right} = {x0, weights[WEIGHT*WEIGHT_BITS+:WEIGHT_BITS]};
      end else if (!PAIRED) begin : g_odd
        always_ff @(posedge clk) if (en) {left, right} <= {x0, weights[WEIGHT*WEIGHT_BITS+:WEIGHT_BITS]};
      end else if (FILTER == FILTERS) begin : g_middle
        always_ff @(posedge clk) if (en) {left, right} <= {x0, in_data[(INPUT+1)*INPUT_BITS+:INPUT_BITS]};
      end else begin : g_pair
        wire signed [INPUT_BITS-1:0] x1 = in_data[(INPUT+1)*INPUT_BITS+:INPUT_BITS];
        logic signed [WEIGHT_BITS-1:0] w0, w1;
        assign {w1, w0} = weights[WEIGHT*WEIGHT_BITS+:2*WEIGHT_BITS];
        always_ff @(posedge clk) begin
          if (en) begin
            left  <= FACTOR_BITS'(x0) + FACTOR_BITS'(w1);
            right <= FACTOR_BITS'(x1) + FACTOR_BITS'(w0);
          end
        end
      end

      if (PACKED != 0) begin : g_shared
        assign lefts[index*LEFT_MOST+:LEFT_MOST] = LEFT_MOST'(left);
        assign rights[index*RIGHT_MOST+:RIGHT_MOST] = RIGHT_MOST'(right);
      end else begin : g_alone
        // Vivado would build a narrow product from LUTs, which the plan does not count.
        (* use_dsp = "yes" *) logic signed [PRODUCT_BITS-1:0] result;
        always_ff @(posedge clk) if (en) result <= left * right;
        assign results[index*PRODUCT_BITS+:PRODUCT_BITS] = result;
      end
    end

    if (PACKED != 0) begin : g_packed
      wf_packed #(
          .LEFT_BITS(LEFT_MOST), .RIGHT_BITS(RIGHT_MOST), .OUT_BITS(PRODUCT_BITS), .TERMS(OWN)
      ) multiply (.clk, .en, .lefts, .rights, .results);
    end else begin : g_unpacked
      assign {lefts, rights} = '0;
      wire unused = ^{lefts, rights};
    end
  end

  wf_valid_delay #(.STAGES(1 + PAIRS + 2 * PACKED)) delay (
      .clk, .rst_n, .en, .in_valid, .out_valid(products_valid)
  );
  wf_reduce #(
      .IN_BITS(PRODUCT_BITS), .OUT_BITS(SUM_BITS), .LANES(GROUPS * SUMS), .TERMS(RESULTS),
      .STEPS(STEPS)
  ) reduce (
      .clk, .rst_n, .en, .in_data(products), .in_valid(products_valid),
      .out_data(sums), .out_valid(sums_valid)
  );

  if (OWN_MIDDLE != 0) begin : g_middle
    for (genvar lane = 0; lane < GROUPS * FILTERS; lane++) begin : g_lane
      localparam int FIRST = lane / FILTERS * SUMS;
      always_ff @(posedge clk) begin
        if (en) begin
          out_data[lane*SUM_BITS+:SUM_BITS] <=
              sums[(FIRST+lane%FILTERS)*SUM_BITS+:SUM_BITS] - sums[(FIRST+FILTERS)*SUM_BITS+:SUM_BITS];
        end
      end
    end
    wf_valid_delay after (.clk, .rst_n, .en, .in_valid(sums_valid), .out_valid);
  end else begin : g_sums
    assign {out_data, out_valid} = {sums, sums_valid};
  end

`ifndef SYNTHESIS
  initial begin
    weight_groups_divide_groups: assert (GROUPS % WEIGHT_GROUPS == 0)
      else $fatal(1, "WEIGHT_GROUPS must divide GROUPS.");
    steps_divide_words: assert (WORDS % STEPS == 0)
      else $fatal(1, "STEPS must divide WORDS.");
    a_pair_takes_two_terms: assert (PAIRS == 0 ? OWN_MIDDLE == 0 : TERMS >= 2)
      else $fatal(1, "PAIRS needs at least two TERMS, and OWN_MIDDLE needs PAIRS.");
  end
`endif
endmodule
