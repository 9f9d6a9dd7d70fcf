// Cuts a range of words into bursts that cross no multiple of 16.
module wf_array_bursts #(
    parameter int ADDRESS_BITS = 30,
    parameter int COUNT_BITS = 24
) (
    input  logic                    clk,
    input  logic                    rst_n,
    input  logic                    start,
    input  logic [ADDRESS_BITS-1:0] first,
    input  logic [  COUNT_BITS-1:0] words,
    input  logic                    step,
    output logic                    active,
    output logic [ADDRESS_BITS-1:0] address,
    output logic [             4:0] length,
    output logic                    last
);
  logic [COUNT_BITS-1:0] left;
  wire [4:0] longest = 5'(wf_array_pkg::BURST) - 5'(address[3:0]);

  assign last   = left[COUNT_BITS-1:5] == '0 && left[4:0] <= longest;
  assign length = last ? left[4:0] : longest;

  always_ff @(posedge clk) begin
    if (start) begin
      address <= first;
      left    <= words;
    end else if (step) begin
      address <= {address[ADDRESS_BITS-1:4] + 1'b1, 4'd0};
      left    <= left - COUNT_BITS'(longest);
    end
    active <= rst_n && (start || (active && !(step && last)));
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n && start) begin
    range_is_not_empty: assert (words != '0) else $error("A read must have at least one word.");
  end
`endif
endmodule
