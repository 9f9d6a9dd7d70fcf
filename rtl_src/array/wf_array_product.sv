// One lane of (first - zero) * (((side - zero) * gain) >> gain_shift), a bit in each cycle and so
// without a multiplier. Two shift-and-add stages are chained, the lowest bit first.
module wf_array_product #(
    parameter int FIELD = 8,
    localparam int BITS = FIELD + 18
) (
    input  logic             clk,
    input  logic [FIELD-1:0] first,
    input  logic [FIELD-1:0] first_zero,
    input  logic [FIELD-1:0] side,
    input  logic [FIELD-1:0] side_zero,
    input  logic             start,
    input  logic             gain_bit,    // from the cycle after `start`
    input  logic             collect,     // for BITS cycles, from gain_shift + 2 after `start`
    output logic [ BITS-1:0] product
);
  logic signed [FIELD:0] a, b, scaling, multiplying;
  logic factor_bit;
  wire [FIELD+1:0] scaled = {scaling[FIELD], scaling} + (gain_bit ? {b[FIELD], b} : '0);
  wire [FIELD+1:0] multiplied = {multiplying[FIELD], multiplying} + (factor_bit ? {a[FIELD], a} : '0);

  always_ff @(posedge clk) begin
    if (start) begin
      a <= {first[FIELD-1], first} - {first_zero[FIELD-1], first_zero};
      b <= {side[FIELD-1], side} - {side_zero[FIELD-1], side_zero};
    end
    {scaling, factor_bit} <= start ? '0 : scaled;
    if (start) multiplying <= '0;
    else if (collect) {multiplying, product} <= {multiplied, product[BITS-1:1]};
  end

`ifndef SYNTHESIS
  initial begin
    field_is_known: assert (FIELD == 8 || FIELD == 16) else $fatal(1, "FIELD must be 8 or 16.");
  end
`endif
endmodule
