// TERMS narrow products, two to a multiplier, in three cycles. With the operands FIELD bits apart,
//
//   (a0 + a1 * 2**FIELD) * (b1 + b0 * 2**FIELD)
//
// has a0 * b0 + a1 * b1 as its middle field. Each result is one such sum, modulo 2**OUT_BITS.
module wf_packed #(
    parameter int LEFT_BITS = 4,
    parameter int RIGHT_BITS = 4,
    parameter int OUT_BITS = 9,
    parameter int TERMS = 3,
    localparam int RESULTS = (TERMS + 1) / 2
) (
    input  logic                        clk,
    input  logic                        en,
    input  logic [ TERMS*LEFT_BITS-1:0] lefts,
    input  logic [TERMS*RIGHT_BITS-1:0] rights,
    output logic [RESULTS*OUT_BITS-1:0] results
);
  localparam int FIELD = LEFT_BITS + RIGHT_BITS + 1;

  for (genvar index = 0; index < RESULTS; index++) begin : g_result
    wire signed [LEFT_BITS-1:0] a0 = lefts[2*index*LEFT_BITS+:LEFT_BITS];
    wire signed [RIGHT_BITS-1:0] b0 = rights[2*index*RIGHT_BITS+:RIGHT_BITS];
    logic [OUT_BITS-1:0] result;
    assign results[index*OUT_BITS+:OUT_BITS] = result;

    if (2 * index + 1 < TERMS) begin : g_two
      wire signed [LEFT_BITS-1:0] a1 = lefts[(2*index+1)*LEFT_BITS+:LEFT_BITS];
      wire signed [RIGHT_BITS-1:0] b1 = rights[(2*index+1)*RIGHT_BITS+:RIGHT_BITS];
      logic signed [FIELD+LEFT_BITS:0] left;
      logic signed [FIELD+RIGHT_BITS:0] right;
      (* use_dsp = "yes" *) logic signed [2*FIELD-1:0] product;
      wire unused = ^product;
      // A negative low field borrows one from the field above it.
      always_ff @(posedge clk) begin
        if (en) begin
          left <= {{a1[LEFT_BITS-1], a1} - {LEFT_BITS'(0), a0[LEFT_BITS-1]}, FIELD'(a0)};
          right <= {{b0[RIGHT_BITS-1], b0} - {RIGHT_BITS'(0), b1[RIGHT_BITS-1]}, FIELD'(b1)};
          product <= left * right;
          result <= product[FIELD+:OUT_BITS] + OUT_BITS'(product[FIELD-1]);
        end
      end
    end else begin : g_one
      logic signed [LEFT_BITS-1:0] left;
      logic signed [RIGHT_BITS-1:0] right;
      (* use_dsp = "yes" *) logic signed [OUT_BITS-1:0] product;
      always_ff @(posedge clk) begin
        if (en) begin
          {left, right} <= {a0, b0};
          product <= left * right;
          result <= product;
        end
      end
    end
  end

`ifndef SYNTHESIS
  initial begin
    a_result_is_one_field: assert (OUT_BITS <= FIELD)
      else $fatal(1, "OUT_BITS must be at most LEFT_BITS + RIGHT_BITS + 1.");
  end
`endif
endmodule
